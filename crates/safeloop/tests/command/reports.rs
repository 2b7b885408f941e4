//! The HTML pages.

use crate::plant::Plant;
use crate::support::Folder;

const MARKUP: &str = "</text><script>&x";

/// A page that stands alone, shows the user's markup as text, and has these phrases.
#[track_caller]
fn page(folder: &Folder, phrases: &[&str]) -> String {
    let page = folder.read("page.html");
    for unwanted in ["<script", "src=", "href=", "url(", "NaN"] {
        assert!(!page.contains(unwanted), "it holds {unwanted}");
    }
    phrases.iter().for_each(|phrase| assert!(page.contains(phrase), "it lacks {phrase}"));
    page
}

#[test]
fn a_designs_page_shows_the_filter_at_work_and_keeps_names_as_text() {
    let plant = Plant::second_order();
    let folder = plant.folder(200);
    folder.write("log.csv", plant.log(200, 1).replacen("x1", MARKUP, 1));
    folder.write("problem.toml", format!("states = ['{MARKUP}', 'x2']\n{}", plant.problem()));
    folder.run("design problem.toml --out design.json --report page.html").exits(0);
    let text =
        page(&folder, &["Certified", "guarantee assumes", "Residuals", "&lt;script&gt;&amp;x"]);
    assert!(text.contains("<th>with the filter</th><td>never</td>"));
    assert!(text.contains("<th>without</th>") && !text.contains("<th>without</th><td>never"));

    folder.write("run.toml", format!("design = 'design.json'\n[[controller]]\nname = '{MARKUP}'"));
    folder.run("simulate run.toml --report page.html").exits(0);
    page(&folder, &["Every controller kept the limits", "Regret", "<th>&lt;/text&gt;"]);
}

#[test]
fn plants_of_every_form_get_a_page() {
    let one = Plant::first_order;
    let loaded = Plant { e: dense::Matrix::from([[0.05]]), noise: 0.01, ..one() };
    for plant in [one(), Plant { delay: 1, change_limit: Some(0.5), ..one() }, loaded] {
        let folder = plant.folder(300);
        folder.run("design problem.toml --out design.json --report page.html").exits(0);
        page(&folder, &["<polygon", "<th>with the filter</th><td>never</td>"]);
    }
}

#[test]
fn a_refusal_replaces_the_verdict_of_an_earlier_page() {
    let plant = Plant::first_order();
    let folder = plant.folder(100);
    folder.write("page.html", "Certified");
    folder.write("problem.toml", Plant { disturbance: 0.01, ..plant }.problem());
    folder.run("design problem.toml --out design.json --report page.html").exits(1);
    assert!(!page(&folder, &["No answer: inconsistent", "The log"]).contains("Certified"));

    let models =
        |b| format!(r#"{{"q": [[1]], "r": [[1]], "models": [{{"a": [[2]], "b": [[{b}]]}}]}}"#);
    for (b, code, verdict) in [(1, 0, "Stabilized"), (0, 1, "No answer: impossible")] {
        folder.write("models.json", models(b));
        folder.run("robust-lqr models.json --report page.html").exits(code);
        page(&folder, &[verdict]);
    }
}

#[test]
fn a_page_replaces_no_other_file_of_its_command() {
    let folder = Plant::first_order().designed(60, "auto");
    folder.write("run.toml", "design = 'design.json'");
    for arguments in [
        "design problem.toml --out new.json --report new.json",
        "design problem.toml --out new.json --report log.csv",
        "robust-lqr problem.toml --report log.csv",
        "simulate run.toml --report design.json",
        "simulate run.toml --out run.csv --report run.csv",
    ] {
        folder.run(arguments).exits(2).says(&["would be lost"]);
    }
}
