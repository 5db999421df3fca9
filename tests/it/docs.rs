//! The manual's examples run, its links lead somewhere, and it names all that there is. Its Rust is a doctest.

use crate::support::{JOB, Sandbox, grid, read, repo};
use std::path::{Path, PathBuf};

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn pages() -> Vec<PathBuf> {
    [files("", "md"), files("docs", "md")].concat()
}

/// The fenced blocks of a page that are in this language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// `TRYCMD=overwrite` rewrites them.
#[test]
fn the_console_blocks_print_what_they_show() {
    trycmd::TestCases::new().case("README.md").case("docs/*.md");
}

#[test]
fn each_toml_block_is_a_scenario_or_part_of_a_shipped_one() {
    let shipped: Vec<_> = files("scenarios", "toml").into_iter().map(read).collect();
    let mut whole = 0;
    for page in pages().into_iter().map(read) {
        for block in blocks(&page, "toml").filter(|block| !shipped.iter().any(|file| file.contains(block))) {
            fansim::sweep::plan(&grid(block), 0).unwrap().run(0).unwrap();
            whole += 1;
        }
    }
    assert!(whole > 0);
}

#[cfg(unix)]
#[test]
fn the_recipe_for_a_planner_launches_an_agent_for_each_task() {
    let sandbox = Sandbox::empty();
    sandbox.write("planned", read(repo("scenarios/replies/eight-services.txt")));
    let page = read(repo("docs/plan.md"));
    let script = format!(
        r#"fansim() {{ "$FANSIM" "$@"; }}
        claude() {{ if [ $# = 1 ]; then cat; else cat planned; fi; }}
        {}wait"#,
        blocks(&page, "sh").next().unwrap()
    );
    let mut shell = assert_cmd::Command::new("sh");
    shell.args(["-ec", &script]).env("FANSIM", env!("CARGO_BIN_EXE_fansim")).current_dir(sandbox.path(""));
    shell.assert().success();
    assert!(read(sandbox.path("tasks/task-08.txt.out")).starts_with("Audit services/uploads"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists()
                || !(anchor.is_empty() || anchors(&target).iter().any(|found| found == anchor))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page_and_one_page_to_every_incident() {
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    for page in files("docs", "md") {
        assert!(read(repo("README.md")).contains(&format!("(docs/{}.md)", name(&page))), "{page:?}");
    }
    for incident in files("scenarios/incidents", "toml") {
        assert!(
            read(repo("docs/incidents.md")).contains(&format!("| `{}` |", name(&incident))),
            "{incident:?}"
        );
    }
}

/// The columns that a section's tables name. One such as `_p95` takes the stem of the one before it.
fn columns_in(section: &str) -> Vec<String> {
    let first_cells = section.lines().filter_map(|line| line.split('|').nth(1));
    let mut names: Vec<String> = Vec::new();
    for name in first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)) {
        let stem = names.last().filter(|_| name.starts_with('_')).and_then(|last| last.rsplit_once('_'));
        names.push(format!("{}{name}", stem.map_or("", |(stem, _)| stem)));
    }
    names
}

#[test]
fn the_columns_in_the_reference_are_those_that_are_written() {
    let job = JOB.replace("\"read\"", "\"PHASE\"");
    let sandbox = Sandbox::with_job(format!(
        "{job}[traffic]\njobs = 2\nevery = \"1s\"\n[budgets.BUDGET]\nmax_usd = 1\n"
    ));
    sandbox.ok("sweep job.toml --per-run --no-charts --out out");
    let page = read(repo("docs/columns.md"));
    let (of_runs, of_summary) = page.split_once("## `summary.csv`").unwrap();
    for (file, section) in [("out/runs.csv", of_runs), ("out/summary.csv", of_summary)] {
        let csv = read(sandbox.path(file));
        let is_interval = |name: &&str| name.ends_with("_prob_lo") || name.ends_with("_prob_hi");
        let mut written: Vec<_> =
            csv.lines().next().unwrap().split(',').filter(|name| !is_interval(name)).collect();
        let mut named = columns_in(section);
        written.sort_unstable();
        named.sort_unstable();
        assert_eq!(named, written, "{file}");
    }
}
