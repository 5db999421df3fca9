//! The docs' `console` blocks run, and print what they show. `TRYCMD=overwrite cargo test docs` rewrites them.

use crate::support::{grid, read, repo};

#[test]
fn the_examples_in_the_docs_print_what_they_show() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
}

#[test]
fn the_scenario_in_the_reference_is_valid() {
    let page = read(repo("docs/scenario.md"));
    let example = page.split("```toml\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert_eq!(grid(example).cells(), 2 * 8 * 11);
}
