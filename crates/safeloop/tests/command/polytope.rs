//! `safeloop polytope`.

use serde_json::{Value, json};

use crate::support::Folder;

fn folder() -> Folder {
    Folder::with(&[
        ("square.json", r#"{"about": "a note", "lower": [0, 0], "upper": [2, 2]}"#),
        ("corner.ine", "begin\n3 3 rational\n0 1 0\n0 0 1\n1/3 -1/3 -1/3\nend\n"),
        ("ray.ext", "begin\n1 3 integer\n0 1 0\nend\n"),
        ("line.json", r#"{"vertices": [[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]]}"#),
        ("all.json", r#"{"g": [], "h": []}"#),
        ("none.json", r#"{"g": [[1, 0], [-1, 0]], "h": [0, -1]}"#),
        ("nothing.json", r#"{"vertices": []}"#),
        ("matrix.json", "[[1, 1]]"),
    ])
}

#[test]
fn each_operation_gives_its_known_answer() {
    let folder = folder();
    for (arguments, key, expected) in [
        ("vertices line.json", "vertices", json!([[0.1, 0.3], [0.7, 2.1]])),
        ("vertices ray.ext", "rays", json!([[1.0, 0.0]])),
        ("hull all.json", "g", json!([])),
        ("intersect all.json square.json", "h", json!([2.0, 0.0, 2.0, 0.0])),
        ("intersect none.json square.json", "empty", json!(true)),
        ("slice corner.ine --at 0=2", "empty", json!(true)),
        ("volume square.json", "volume", json!(4.0)),
        ("vertices nothing.json", "empty", json!(true)),
        ("volume ray.ext", "volume", json!(0.0)),
        ("volume all.json", "volume", Value::Null),
        ("chebyshev square.json", "center", json!([1.0, 1.0])),
        ("chebyshev all.json", "radius", Value::Null),
        ("bounds ray.ext", "upper", json!([null, 0.0])),
        ("support square.json --direction -1,3", "support", json!(6.0)),
        ("contains line.json --point 0.3,0.9", "contains", json!(true)),
        ("nearest square.json --point -1,1", "nearest", json!([0.0, 1.0])),
        ("subset corner.ine square.json", "subset", json!(true)),
        ("equal corner.ine square.json", "equal", json!(false)),
        ("centroid none.json", "empty", json!(true)),
    ] {
        assert_eq!(folder.json(&format!("polytope {arguments}"))[key], expected, "{arguments}");
    }
}

#[test]
fn an_answer_is_a_set_file() {
    let folder = folder();
    for (arguments, volume) in [
        ("sum square.json corner.ine --out answer.ine", 8.5),
        ("difference square.json corner.ine --out answer.ext", 1.0),
        ("product square.json corner.ine --out answer.json", 2.0),
        ("map square.json --matrix matrix.json --out answer.json", 4.0),
        ("project square.json --keep 1 --method convex-hull --out answer.json", 2.0),
        ("outer square.json --facets 3 --out answer.json", 8.0),
        ("vertices none.json --out answer.json", 0.0),
    ] {
        folder.run(&format!("polytope {arguments}")).exits(0);
        let name = arguments.split(' ').next_back().unwrap();
        let found = folder.json(&format!("polytope volume {name}"))["volume"].as_f64().unwrap();
        assert!((found - volume).abs() < 1e-12, "{arguments}: {found}");
    }
}

#[test]
fn a_fault_is_named() {
    let folder = folder();
    for (text, phrase) in [
        (r#"{"vertices": [[0, 0]], "ray": [[1, 0]]}"#, "`ray` is not a key"),
        (r#"{"g": [[1, 0], [1]], "h": [1, 1]}"#, "`g[1]` has length 1"),
        (r#"{"g": [[1, 0]], "h": [1, 1]}"#, "`h` has 2 entries"),
        (r#"{"g": [[1, "0"]], "h": [1]}"#, "`g[0][1]`"),
        (r#"{"vertices": [], "rays": [[1, 0]]}"#, "a cone lists its apex"),
        (r#"{"vertices": [[1, 2, 3]]}"#, "has dimension 3"),
    ] {
        folder.write("bad.json", text);
        folder.run("polytope sum square.json bad.json").exits(2).says(&["bad.json", phrase]);
    }
    folder.run("polytope project square.json --keep 2").exits(2).says(&["no coordinate 2"]);
    folder.run("polytope vertices square.json --max-size 3").exits(2).says(&["--max-size"]);
    folder.run("polytope hull square.json --out square.json").exits(2).says(&["would be lost"]);
}
