//! `PARSER=axis cargo fuzz run --sanitizer none parsers CORPUS` fuzzes one of the parsers.
#![no_main]

mod parsers;

use std::sync::LazyLock;

static PARSER: LazyLock<parsers::Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").expect("PARSER names a parser");
    parsers::ALL.iter().find(|(known, _)| *known == name).expect("PARSER is one of `parsers::ALL`").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    PARSER(bytes);
});
