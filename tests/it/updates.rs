//! Several commands that store results in one baseline at once.

use crate::support::{JOB, Sandbox, read};

#[test]
fn updates_of_different_scenarios_are_all_kept() {
    let (sandbox, names) = (Sandbox::empty(), ["a.toml", "b.toml", "c.toml", "d.toml"]);
    names.iter().for_each(|name| sandbox.write(name, JOB));
    std::thread::scope(|scope| {
        for name in names {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.ok(&format!("check {name} --runs 3000 --baseline b.json --update")));
        }
    });
    let stored = read(sandbox.path("b.json"));
    assert!(names.iter().all(|name| stored.contains(name)), "{stored}");
}
