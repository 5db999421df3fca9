//! The docs' `console` blocks run, and print what they show. `TRYCMD=overwrite cargo test docs` rewrites them.

#[test]
fn the_examples_in_the_docs_print_what_they_show() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
}
