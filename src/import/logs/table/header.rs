//! Finding a table's separator, its header, and the columns that matter.

use crate::import::logs::{Fault, LogError, Options, Role};
use crate::scenario::unknown;
use crate::table::{Layout, plain};

/// The names that work unasked, best first, in lower case and without punctuation.
fn usual_names(role: Role) -> &'static str {
    match role {
        Role::Input => {
            "uncachedinputtokens inputuncachedtokens inputtokens inputtoken tokensin intokens tokensinput \
             numinputtokens inputtokencount usageinputtokens usageinputtokensnocache"
        }
        Role::Prompt => {
            "prompttokens tokensprompt numprompttokens prompttokencount usageprompttokens contexttokens \
             numprefilltokens prefilltokens requesttokens totalinputtokens"
        }
        Role::Output => {
            "outputtokens outputtoken completiontokens tokensout outtokens tokensoutput tokenscompletion \
             numoutputtokens outputtokencount usageoutputtokens usagecompletiontokens generatedtokens \
             numdecodetokens decodetokens responsetokens totaloutputtokens"
        }
        Role::CacheRead => {
            "cachereadtokens cachereadinputtokens cacheread usagecachereadinputtokens usageinputtokenscacheread \
             cachedtokens cachedinputtokens inputcachedtokens cachedprompttokens tokenscached \
             reusedtokens prefixreusedtokens reusedprefixtokens cachedprefixtokens"
        }
        Role::CacheWrite => {
            "cachewrite5mtokens ephemeral5minputtokens usageinputtokenscachewrite5m cachewritetokens \
             cachecreationinputtokens cachecreationtokens cachewriteinputtokens cachewrite cachecreation \
             usagecachecreationinputtokens"
        }
        Role::CacheWrite1h => {
            "cachewrite1htokens cachewrite1h ephemeral1hinputtokens usageinputtokenscachewrite1h"
        }
        Role::Cost => "costusd totalcostusd usd spendusd spentusd cost totalcost spend costinusd amountusd",
        Role::Model => "model modelname modelid modelversion",
        Role::Worker => "worker workerid agentid threadid taskid sessionid traceid conversationid",
        Role::Requests => "requests numrequests nummodelrequests apirequests turns numturns",
        Role::Start => "starttime start startedat timestamp createdat datetime time date",
        Role::End => "endtime end endedat finishedat",
        Role::Duration => {
            "durations durationseconds durationsec durationms latencys latencyseconds latencysec latencyms \
             apitimes elapseds elapsedms seconds duration latency"
        }
    }
}

pub struct Header {
    pub separator: u8,
    pub line_end: u8,
    /// Where it starts in the file.
    pub offset: usize,
    pub line: u64,
    pub names: Vec<String>,
    plain_names: Vec<String>,
    columns: [Option<usize>; Role::ALL.len()],
}

impl Header {
    /// The row near the top, and the separator, that give the most known columns.
    pub fn find(head: &[u8], options: &Options) -> Result<Self, LogError> {
        let known = |layout: &Layout| Self::of(layout, options).columns.iter().flatten().count();
        let layout = Layout::find(head, known).ok_or_else(|| LogError::not_a_log("it is empty".into()))?;
        let mut header = Self::of(&layout, options);
        header.line += head[..header.offset].iter().filter(|&&byte| byte == layout.line_end).count() as u64;
        header.check(options)?;
        Ok(header)
    }

    fn of(layout: &Layout, options: &Options) -> Self {
        let (&Layout { separator, line_end, offset, .. }, names) = (layout, layout.names.clone());
        let plain_names = names.iter().map(|name| plain(name)).collect();
        let mut header =
            Self { separator, line_end, offset, line: 1, names, plain_names, columns: Default::default() };
        for column in &options.columns {
            header.columns[column.role as usize] =
                column.names.first().and_then(|name| header.position(name));
        }
        let is_given = |role| options.names_of(role).is_some();
        let gave_input = [Role::Input, Role::Prompt].iter().any(|&role| header.column(role).is_some());
        for (role, _) in Role::ALL {
            if !(is_given(role) || gave_input && matches!(role, Role::Input | Role::Prompt)) {
                let free =
                    |name| header.plain_position(name).filter(|at| !header.columns.contains(&Some(*at)));
                header.columns[role as usize] = usual_names(role).split(' ').find_map(free);
            }
        }
        // Alone, `input` and `output` may be columns of text; beside no other counts they are the counts.
        if let [Some(input), Some(output)] = ["input", "output"].map(|name| header.plain_position(name))
            && [Role::Input, Role::Prompt, Role::Output, Role::Cost]
                .iter()
                .all(|&role| header.column(role).is_none() && !is_given(role))
        {
            (header.columns[Role::Input as usize], header.columns[Role::Output as usize]) =
                (Some(input), Some(output));
        }
        // Tokens that are called cached, as OpenAI does, or reused are part of `input_tokens`.
        let says =
            |role, word: &str| header.column(role).is_some_and(|at| header.plain_names[at].contains(word));
        if !gave_input
            && (says(Role::CacheRead, "cached") || says(Role::CacheRead, "reused"))
            && !says(Role::Input, "uncached")
            && header.column(Role::Input).is_some()
        {
            header.columns[Role::Prompt as usize] = header.columns[Role::Input as usize].take();
        }
        if header.column(Role::Input).is_some() {
            header.columns[Role::Prompt as usize] = None;
        }
        header
    }

    fn check(&self, options: &Options) -> Result<(), LogError> {
        let has = |role| self.column(role).is_some();
        let has_input = has(Role::Input) || has(Role::Prompt);
        if !(has_input || has(Role::Output) || has(Role::Cost))
            && options.columns.iter().all(|column| column.role == Role::Worker || column.names.is_empty())
        {
            return Err(LogError::not_a_log(format!(
                "it is not JSON, and has no column of tokens or costs; name them with --column input=NAME \
                 --column output=NAME, or --column cost=NAME{}",
                self.listed()
            )));
        }
        let given = options.columns.iter().flat_map(|column| &column.names);
        if let Some(name) = given.into_iter().find(|name| self.position(name).is_none() && *name != "file") {
            let message = self.no_column(name);
            return Err(if has_input || has(Role::Cost) {
                self.error(message)
            } else {
                LogError::not_a_log(message)
            });
        }
        if has_input != has(Role::Output) && !has(Role::Cost) || !has_input && !has(Role::Cost) {
            let role = if has_input { "output" } else { "input" };
            let message = format!(
                "it has no column of {role} tokens; name it with --column {role}=NAME{}",
                self.listed()
            );
            return Err(self.error(message));
        }
        for &at in self.columns.iter().flatten() {
            if self.plain_names.iter().filter(|&name| *name == self.plain_names[at]).count() > 1 {
                return Err(self.error(format!("two columns are named `{}`; rename one", self.names[at])));
            }
        }
        Ok(())
    }

    /// Any text may have a line that looks like a header, so this does not prove a file a log.
    pub fn error(&self, message: Fault) -> LogError {
        LogError::at(self.line, message).unsure()
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.columns[role as usize]
    }

    pub fn forget(&mut self, role: Role) {
        self.columns[role as usize] = None;
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name).or_else(|| self.plain_position(&plain(name)))
    }

    fn plain_position(&self, name: &str) -> Option<usize> {
        self.plain_names.iter().position(|known| known == name && !name.is_empty())
    }

    pub fn no_column(&self, name: &str) -> Fault {
        if self.is_names() {
            unknown("column", name, self.names.iter().map(|name| &name[..]))
        } else {
            format!("it has no column `{name}`")
        }
    }

    /// Columns that are not read, and whose names say that they count tokens billed at another rate.
    pub fn overlooked(&self) -> impl Iterator<Item = &str> {
        let is_overlooked = |at: &usize| {
            let name = &self.plain_names[*at];
            !self.columns.contains(&Some(*at))
                && name.contains("token")
                && ["cache", "reuse"].iter().any(|word| name.contains(word))
        };
        (0..self.names.len()).filter(is_overlooked).map(|at| &self.names[at][..])
    }

    /// Whether the row reads as names. If not it may be prompts, which are never shown.
    fn is_names(&self) -> bool {
        let is_name = |name: &String| {
            name.len() <= 40
                && name.split_whitespace().count() <= 3
                && name.chars().all(|c| c.is_alphanumeric() || " _-.()$/#%".contains(c))
                && name.parse::<f64>().is_err()
        };
        (2..=60).contains(&self.names.len()) && self.names.iter().all(is_name)
    }

    fn listed(&self) -> String {
        if self.is_names() { format!(". Its columns are {}", self.names.join(", ")) } else { String::new() }
    }
}
