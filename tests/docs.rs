//! The manual is run. On each page, a block with a `title` is saved as that file, each `console` block is
//! typed into one shell and must print what it shows (`...` stands for any text), and any other YAML block
//! must load as a manifest.

use std::fmt::Write;
use std::fs;

use regex::Regex;
use unspool::{Function, Loader, Property};

use crate::support::{Folder, repository};

const NEEDS_TOOLS: [&str; 4] =
    ["docs/plugins.md", "docs/operations.md", "docs/plugins-python.md", "docs/plugins-js.md"];

pub const NEEDS_REGISTRY: &str = "docs/publishing.md";

pub fn follow(page: &str) -> usize {
    follow_in(&Folder::new(), "", page)
}

/// `prelude` is typed first. Returns how many commands the page has.
pub fn follow_in(folder: &Folder, prelude: &str, page: &str) -> usize {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let (mut script, mut expected) = (prelude.to_owned(), Vec::new());
    script += "exec 2>&1; set +e; trap 'kill $(jobs -p) 2>/dev/null; true' EXIT; ln -s $REPOSITORY/docs docs\n";
    for block in Regex::new(r#"(?ms)^```(\w+)(?: title="(.*?)")?\n(.*?)^```$"#).unwrap().captures_iter(&text) {
        match (&block[1], block.get(2), &block[3]) {
            (_, Some(title), body) => {
                writeln!(script, "mkdir -p $(dirname {0}); cat >{0} <<'END'\n{body}END", title.as_str()).unwrap()
            }
            ("yaml", None, body) => drop(Loader::from_text(body).load().unwrap()),
            ("console", None, body) => {
                for exchange in format!("\n{}", body.replace("\\\n", "")).split("\n$ ").skip(1) {
                    let (command, output) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    writeln!(script, "{}\necho \"<<$?>>\"", command.replace("cargo run -q --", "unspool")).unwrap();
                    expected.push((command.to_owned(), output.trim_end().to_owned()));
                }
            }
            _ => {}
        }
    }
    let transcript = folder.workshop(&script).succeeded().stdout;
    let results: Vec<_> = Regex::new(r"(?s)(.*?)<<(\d+)>>\n").unwrap().captures_iter(&transcript).collect();
    assert_eq!(results.len(), expected.len(), "{page}:\n{transcript}");
    for ((command, output), result) in expected.iter().zip(results) {
        let pattern =
            output.split("...").map(|part| regex::escape(part.trim_matches('\n'))).collect::<Vec<_>>().join(".*");
        assert!(
            Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(result[1].trim_end()),
            "{page}: {command}\n{}",
            &result[1]
        );
        assert_eq!(&result[2] != "0", output.contains("error: "), "{page}: the status of {command}\n{}", &result[1]);
    }
    expected.len()
}

fn pages() -> Vec<String> {
    let listed =
        fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    listed
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"))
        .chain(["README.md".to_owned()])
        .collect()
}

#[test]
fn every_example_prints_what_it_shows() {
    let commands: usize = pages()
        .iter()
        .filter(|page| !NEEDS_TOOLS.contains(&page.as_str()) && *page != NEEDS_REGISTRY)
        .map(|page| follow(page))
        .sum();
    assert!(commands > 20);
}

#[test]
#[ignore = "needs Rust's wasm target"]
fn the_authors_guide_works_from_an_empty_folder() {
    assert!(follow(NEEDS_TOOLS[0]) > 5);
}

#[test]
#[ignore = "needs curl, Java and pyspark"]
fn the_operations_page_works_with_a_server_and_with_spark() {
    assert!(follow(NEEDS_TOOLS[1]) > 5);
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^)#:]+)[#)]").unwrap();
    for page in pages().iter().map(|page| repository().join(page)) {
        for target in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&target[1]).exists(), "{}: {}", page.display(), &target[1]);
        }
    }
}

fn table(heading: &str, properties: &[Property]) -> String {
    let mut table = format!("| {heading} | Takes | Default | Meaning |\n|---|---|---|---|\n");
    for Property { names, takes, default, meaning, .. } in properties {
        let default = if matches!(default.as_str(), "" | "required") {
            default.clone()
        } else {
            format!("`{}`", default.trim_matches('"'))
        };
        writeln!(table, "| `{}` | {takes} | {default} | {meaning} |", names.join("`, `")).unwrap();
    }
    table
}

#[test]
fn the_reference_is_what_the_plugins_say_of_themselves() {
    let mut page = "# Step reference\n\n<!-- Generated from the steps' own schemas: UPDATE_DOCS=1 cargo test the_reference -->\n\n".to_owned();
    page += "[Choosing a step](steps.md) has examples, and the rules for paths and order. Where an option has\nseveral names, any will do.\n\n";
    page += &format!("## Settings of every step\n\n{}", table("Setting", &Property::of_every_step()));
    for kind in Loader::default().step_types().unwrap().into_iter().map(Result::unwrap) {
        let rule = if kind.every_record {
            " It runs on every record: it takes no `filter`, and cannot sit in an `if`."
        } else {
            ""
        };
        write!(page, "\n## {}\n\n{}.{rule}\n\n{}", kind.name, kind.summary, table("Option", &kind.options())).unwrap();
    }
    assert_generated("docs/reference.md", &page);
}

#[test]
fn the_reference_of_functions_is_the_evaluators_own_table() {
    let mut page =
        "# Functions\n\n<!-- Generated from the evaluator's table: UPDATE_DOCS=1 cargo test the_reference -->\n\n"
            .to_owned();
    page += "What an [expression](expressions.md) can call. What is in square brackets may be left out.\n";
    for group in Function::all().chunk_by(|a, b| a.group() == b.group()) {
        write!(page, "\n## {}\n\n| Call | Gives |\n|---|---|\n", group[0].group()).unwrap();
        group
            .iter()
            .for_each(|function| writeln!(page, "| `{}` | {} |", function.usage(), function.summary()).unwrap());
    }
    assert_generated("docs/functions.md", &page);
}

fn assert_generated(name: &str, page: &str) {
    let path = repository().join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "{name} is out of date; run `UPDATE_DOCS=1 cargo test the_reference`"
    );
}
