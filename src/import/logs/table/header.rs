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
             numdecodetokens decodetokens responsetokens totaloutputtokens candidatestokencount"
        }
        Role::CacheRead => {
            "cachereadtokens cachereadinputtokens cacheread usagecachereadinputtokens usageinputtokenscacheread \
             cachedtokens cachedinputtokens inputcachedtokens cachedprompttokens tokenscached \
             reusedtokens prefixreusedtokens reusedprefixtokens cachedprefixtokens \
             cachedcontenttokencount promptcachehittokens"
        }
        Role::CacheWrite => {
            "cachewrite5mtokens ephemeral5minputtokens usageinputtokenscachewrite5m cachewritetokens \
             cachecreationinputtokens cachecreationtokens cachewriteinputtokens cachewrite cachecreation \
             usagecachecreationinputtokens cachecreate cachecreatetokens"
        }
        Role::CacheWrite1h => {
            "cachewrite1htokens cachewrite1h ephemeral1hinputtokens usageinputtokenscachewrite1h"
        }
        Role::Reasoning => "reasoningtokens thinkingtokens thoughtstokencount thoughtstokens tokensreasoning",
        Role::Total => "totaltokens totaltokencount tokenstotal",
        Role::Cost => "costusd totalcostusd usd spendusd spentusd cost totalcost spend costinusd amountusd",
        Role::Model => "model modelname modelid modelversion",
        Role::Worker => "worker workerid workername agentid threadid taskid sessionid traceid conversationid",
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
                // Flattened JSON has a path before the name: `response.usage.prompt_tokens`.
                let ending = |name: &str| {
                    let ends_so =
                        |known: &String| known.rsplit_once('.').is_some_and(|(_, last)| plain(last) == name);
                    let at = header.names.iter().position(ends_so);
                    at.filter(|at| name.contains("token") && !header.columns.contains(&Some(*at)))
                };
                let usual = || usual_names(role).split(' ');
                header.columns[role as usize] = usual().find_map(free).or_else(|| usual().find_map(ending));
            }
        }
        // Alone, `input` and `output` may be columns of text; beside no other measure, or beside cached
        // tokens, they are the counts.
        if let [Some(input), Some(output)] = ["input", "output"].map(|name| header.plain_position(name))
            && [Role::Input, Role::Prompt, Role::Output, Role::Cost]
                .iter()
                .filter(|&&role| role != Role::Cost || header.column(Role::CacheRead).is_none())
                .all(|&role| header.column(role).is_none() && !is_given(role))
        {
            (header.columns[Role::Input as usize], header.columns[Role::Output as usize]) =
                (Some(input), Some(output));
        }
        // Tokens that are called cached, as OpenAI does, or reused are part of `input_tokens`.
        if !gave_input
            && (header.says(Role::CacheRead, "cached") || header.says(Role::CacheRead, "reused"))
            && !header.says(Role::Input, "uncached")
            && header.column(Role::Input).is_some()
        {
            header.columns[Role::Prompt as usize] = header.columns[Role::Input as usize].take();
        }
        if header.column(Role::Input).is_some() {
            header.columns[Role::Prompt as usize] = None;
        }
        if header.column(Role::Reasoning).is_none() {
            header.forget(Role::Total);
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

    /// Whether the name of a role's column has this word in it.
    pub fn says(&self, role: Role, word: &str) -> bool {
        self.column(role).is_some_and(|at| self.plain_names[at].contains(word))
    }

    /// Columns that are not read though their names suggest cached tokens, each with the role that it seems to
    /// have and no other column has.
    pub fn overlooked(&self) -> impl Iterator<Item = (usize, Role)> {
        let unread = self.plain_names.iter().enumerate().filter(|&(at, _)| !self.columns.contains(&Some(at)));
        unread.filter_map(|(at, name)| {
            let has = |words: &str| words.split(' ').any(|word| name.contains(word));
            let is_cached = has("cache reuse")
                && has("token read writ creat")
                && !has("uncached noncached nocache miss cost usd price rate ratio pct percent");
            let role = match (has("writ creat"), has("1h")) {
                (true, true) => Role::CacheWrite1h,
                (true, false) => Role::CacheWrite,
                (false, _) => Role::CacheRead,
            };
            (is_cached && self.column(role).is_none()).then_some((at, role))
        })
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
