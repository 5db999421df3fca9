//! The page's charts, drawn beforehand at every choice of held values that the reader is offered.
//!
//! The script draws no chart: it swaps these in. They share most of their lines, so each line is sent once.

use crate::report::charts::atlas::{Atlas, Subject};
use crate::report::charts::chart::Layout;
use crate::report::charts::{Chart, Rect, pareto};
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// The most choices of held values for one chart.
const MOST_CHOICES: usize = 128;
/// A larger sweep has only the rows that the page draws or names, and offers no choice of held values.
pub const MOST_ROWS: usize = 50_000;

/// One chart of the page.
pub struct Exhibit {
    /// As it is first shown.
    pub home: Chart,
    held: Vec<usize>,
    /// The wide and the narrow chart for each choice of held values. The last held axis moves fastest.
    choices: Vec<[Chart; 2]>,
}

pub struct Gallery {
    pub exhibits: Vec<Exhibit>,
    /// What stands in place of the charts that would show one value throughout.
    pub sentences: Vec<String>,
    /// For each axis, the steps at which the reader can hold it.
    pub offered: Vec<Vec<usize>>,
}

impl Gallery {
    /// `named` has the configurations that get a label where there is room.
    pub fn of(atlas: &Atlas, named: &[(&str, usize)]) -> Self {
        let rows = &atlas.results.rows;
        let sentence = |subject: &Subject| match subject {
            Subject::Share(share) => share.in_a_sentence(rows),
            Subject::Cost | Subject::Duration => None,
        };
        let subjects: Vec<Subject> = atlas.subjects().filter(|subject| sentence(subject).is_none()).collect();
        let offered = offered(atlas, &subjects);
        let both = |draw: &dyn Fn(Layout) -> Chart| [Layout::Wide, Layout::Narrow].map(draw);
        let exhibit = |&subject: &Subject| {
            let held = atlas.held(subject);
            let mut places = vec![atlas.home.clone()];
            for &axis in &held {
                let along = |place: &Vec<usize>| {
                    let moved = |&step: &usize| [&place[..axis], &[step], &place[axis + 1..]].concat();
                    offered[axis].iter().map(moved).collect::<Vec<_>>()
                };
                places = places.iter().flat_map(along).collect();
            }
            let choices: Vec<_> =
                places.iter().map(|steps| both(&|layout| atlas.draw(subject, steps, layout))).collect();
            let home = places.iter().position(|place| *place == atlas.home).expect("home is always offered");
            Exhibit { home: choices[home][0].clone(), held, choices }
        };
        let mut exhibits: Vec<Exhibit> = subjects.iter().map(exhibit).collect();
        if rows.len() > 1 {
            let charts = both(&|layout| pareto::draw(atlas, named, layout));
            exhibits.push(Exhibit { home: charts[0].clone(), held: Vec::new(), choices: vec![charts] });
        }
        Self {
            exhibits,
            sentences: atlas.subjects().filter_map(|subject| sentence(&subject)).collect(),
            offered,
        }
    }

    /// The cells that any of the charts has a mark for.
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        let charts = self.exhibits.iter().flat_map(|exhibit| exhibit.choices.iter().flatten());
        charts.flat_map(|chart| &chart.regions).map(|region| region.row)
    }

    /// A drawing is three numbers of `texts`: the numbers of its SVG's lines, its regions' edges, and their rows
    /// among `cells`. The one that the page starts with has no lines, as the script finds it there.
    pub fn json(&self, cells: &[usize]) -> Value {
        let mut texts = Texts::default();
        let mut charts = Map::new();
        for Exhibit { home, held, choices } in &self.exhibits {
            let mut drawing = |chart: &Chart| {
                let lines = (chart != home).then(|| {
                    let numbers = spaced(chart.svg.lines().map(|line| texts.number(line)));
                    texts.number(&numbers)
                });
                let edges = chart.regions.iter().flat_map(|region| {
                    let Rect { left, top, right, bottom } = region.rect;
                    [left, top, right, bottom]
                });
                let rows =
                    chart.regions.iter().map(|region| cells.partition_point(|&cell| cell < region.row));
                json!([lines, texts.number(&spaced(edges)), texts.number(&spaced(rows))])
            };
            let drawings: Vec<Value> = choices.iter().flatten().map(&mut drawing).collect();
            charts.insert(home.name.to_owned(), json!({ "held": held, "drawings": drawings }));
        }
        json!({ "charts": charts, "texts": texts.list })
    }
}

/// Every step of each axis if that makes few enough charts, and otherwise steps that are evenly spread.
fn offered(atlas: &Atlas, subjects: &[Subject]) -> Vec<Vec<usize>> {
    let most = if atlas.results.rows.len() > MOST_ROWS { 1 } else { MOST_CHOICES };
    let mut counts: Vec<usize> =
        atlas.dimensions.iter().map(|dimension| dimension.steps.len().min(most)).collect();
    for held in subjects.iter().map(|&subject| atlas.held(subject)) {
        while held.iter().map(|&axis| counts[axis]).product::<usize>() > most {
            let widest = held.iter().copied().max_by_key(|&axis| counts[axis]).expect("some axis is held");
            counts[widest] -= 1;
        }
    }
    let spread = |(axis, count): (usize, usize)| {
        let (last, home) = (atlas.dimensions[axis].steps.len() - 1, atlas.home[axis]);
        let mut steps: Vec<usize> = (0..count).map(|at| at * last / (count - 1).max(1)).collect();
        *steps.iter_mut().min_by_key(|step| step.abs_diff(home)).expect("an axis has a step") = home;
        steps
    };
    counts.into_iter().enumerate().map(spread).collect()
}

/// Whole numbers with a space between each two.
pub fn spaced(numbers: impl Iterator<Item = impl itoa::Integer>) -> String {
    let mut text = String::new();
    for number in numbers {
        text.extend([itoa::Buffer::new().format(number), " "]);
    }
    text.pop();
    text
}

/// Distinct texts, numbered in the order in which they first come.
#[derive(Default)]
struct Texts {
    list: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Texts {
    fn number(&mut self, text: &str) -> usize {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        self.numbers.insert(text.to_owned(), self.list.len());
        self.list.push(text.to_owned());
        self.list.len() - 1
    }
}
