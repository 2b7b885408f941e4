//! Checks that each crate depends only on crates above it in the table of docs/architecture.md.

use anyhow::{Result, ensure};

use crate::workspace;

/// A crate's folder name, and those of the crates of ours that it is built from.
type Member = (String, Vec<String>);

pub fn run() -> Result<()> {
    let page = workspace::read("docs/architecture.md")?;
    let members = members()?;
    let faults = faults(&order(&page), &members);
    ensure!(faults.is_empty(), "docs/architecture.md:\n{}", faults.join("\n"));
    println!("{} crates depend only on those above them", members.len());
    Ok(())
}

/// The crates in the second column of the page's tables, from the top.
fn order(page: &str) -> Vec<&str> {
    let cells = page.lines().filter_map(|line| line.strip_prefix('|')?.split('|').nth(1));
    cells.filter_map(|cell| cell.trim().strip_prefix('`')?.strip_suffix('`')).collect()
}

/// The published crates. What only their tests need does not count.
fn members() -> Result<Vec<Member>> {
    let folder = |name: &serde_json::Value| {
        name.as_str().unwrap_or_default().trim_start_matches("safeloop-").to_owned()
    };
    let packages = workspace::members()?;
    let published = packages.iter().filter(|package| package["publish"].is_null());
    let members = published.map(|package| {
        let needs = package["dependencies"].as_array().into_iter().flatten();
        let ours = needs.filter(|need| need["path"].is_string() && need["kind"] != "dev");
        (folder(&package["name"]), ours.map(|need| folder(&need["name"])).collect())
    });
    Ok(members.collect())
}

fn faults(order: &[&str], members: &[Member]) -> Vec<String> {
    let mut faults = Vec::new();
    for (name, needs) in members {
        let Some(row) = order.iter().position(|listed| listed == name) else {
            faults.push(format!("`{name}` has no row"));
            continue;
        };
        let below = needs.iter().filter(|need| !order[..row].contains(&need.as_str()));
        faults.extend(below.map(|need| format!("`{name}` needs `{need}`, which is not above it")));
    }
    let gone = order.iter().filter(|listed| members.iter().all(|(name, _)| name != *listed));
    faults.extend(gone.map(|listed| format!("`{listed}` has a row and is no crate")));
    faults
}

#[test]
fn a_dependency_on_a_lower_row_is_found() {
    let order = order("| layer | crate |\n|---|---|\n| base | `a` |\n| | `b` |\n");
    let member =
        |name: &str, needs: &[&str]| (name.into(), needs.iter().map(|&n| n.into()).collect());
    assert!(faults(&order, &[member("a", &[]), member("b", &["a"])]).is_empty());
    assert_eq!(
        faults(&order, &[member("a", &["b"]), member("c", &[])]),
        ["`a` needs `b`, which is not above it", "`c` has no row", "`b` has a row and is no crate"],
    );
}
