//! Places in a scenario's tree of keys, and what is wrong at one.

/// The other names of the four limits.
pub const ALIASES: [(&str, &str); 4] = [
    ("maxConcurrent", "max_concurrent"),
    ("maxWorkers", "max_workers"),
    ("maxUsd", "max_usd"),
    ("maxTokens", "max_tokens"),
];

/// The name that fansim uses for a key that has two.
pub fn canonical(key: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| name)
}

/// The way from the top of a file to a value. An array's items go by their index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<String>);

/// What is wrong at a path.
#[derive(Debug)]
pub struct Fault {
    pub path: Path,
    pub message: String,
}

impl Path {
    pub fn of<'a>(steps: impl IntoIterator<Item = &'a str>) -> Self {
        Self(steps.into_iter().map(str::to_owned).collect())
    }

    pub fn join(&self, step: &str) -> Self {
        Self::of(self.0.iter().map(String::as_str).chain([step]))
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { path: self.clone(), message: message.into() }
    }

    /// A fault at one of this table's keys, if it is wrong.
    pub fn forbid(&self, key: &str, is_wrong: bool, why: &str) -> Result<(), Fault> {
        if is_wrong { Err(self.join(key).fault(why)) } else { Ok(()) }
    }
}

/// The known name that is most like this one, if any is much like it.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = name.to_lowercase().chars().take(200).collect();
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&typed, &known.to_lowercase());
    let near = known.into_iter().map(|known| (likeness(known), known)).filter(|&(like, _)| like >= 0.5);
    near.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, known)| known)
}

/// Says that `name` is unknown, with the nearest known one or, if none is near, all of them.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(nearest) => format!("unknown {what} `{name}`. Did you mean `{nearest}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`: there are none."),
        None => format!("unknown {what} `{name}`. The choices are {}.", known.join(", ")),
    }
}
