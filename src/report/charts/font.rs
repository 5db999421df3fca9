//! The embedded font, and fitting text to a width.

use ab_glyph::{Font as _, FontRef};
use plotters::style::{FontDesc, FontFamily, FontStyle, RGBColor, register_font};
use std::sync::{LazyLock, Once};

/// DejaVu Sans is about the widest of these, so text laid out for it fits in any of them.
pub const FAMILY: &str = "DejaVu Sans,Verdana,sans-serif";

/// plotters divides a font's size by this when it writes SVG.
const PLOTTERS_SIZE_PER_PIXEL: f64 = 1.24;

/// A size in pixels, a weight and a colour.
#[derive(Clone, Copy, Debug)]
pub struct Font {
    pub size: i32,
    pub bold: bool,
    pub colour: RGBColor,
}

/// The font file for a weight.
pub fn file(bold: bool) -> &'static [u8] {
    if bold { dejavu::sans::bold() } else { dejavu::sans::regular() }
}

/// `text` without the characters that XML forbids or that would break or reorder a line.
pub fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        _ if character.is_whitespace() => ' ',
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}' => '\u{FFFD}',
        _ if character.is_control() => '\u{FFFD}',
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// Whether the font has every character of `text`. A PNG shows the others as empty boxes, all alike.
pub fn can_draw(text: &str) -> bool {
    static FONT: LazyLock<FontRef> =
        LazyLock::new(|| FontRef::try_from_slice(file(false)).expect("the embedded font is valid"));
    text.is_ascii() || text.chars().all(|character| FONT.glyph_id(character).0 != 0)
}

fn style(bold: bool) -> FontStyle {
    if bold { FontStyle::Bold } else { FontStyle::Normal }
}

impl Font {
    /// This font as plotters knows it.
    pub fn description(self) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            for bold in [false, true] {
                assert!(register_font(FAMILY, style(bold), file(bold)).is_ok(), "the embedded font is valid");
            }
        });
        let size = f64::from(self.size) * PLOTTERS_SIZE_PER_PIXEL;
        FontDesc::new(FontFamily::Name(FAMILY), size, style(self.bold))
    }

    /// The distance between lines.
    pub fn line_height(self) -> i32 {
        self.size * 7 / 5
    }

    /// The room that `text` needs, with a little to spare for a viewer's substitute font.
    pub fn width(self, text: &str) -> i32 {
        let (width, _) = self.description().box_size(&printable(text)).expect("the font is registered");
        // DejaVu lacks East Asian scripts, and a viewer draws them wider than its empty box.
        let wide = text.chars().filter(|&character| character >= '\u{2E80}').count();
        width as i32 + wide as i32 * self.size / 2
    }

    /// The room that the widest of `texts` needs.
    pub fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> i32 {
        texts.into_iter().map(|text| self.width(text.as_ref())).max().unwrap_or(0)
    }

    /// `text` cut to `width`. The middle goes, as names often differ only at their ends.
    pub fn shorten(self, text: &str, width: i32) -> String {
        if self.width(text) <= width {
            return text.to_owned();
        }
        let characters: Vec<char> = text.chars().collect();
        let keeping = |count: usize| -> String {
            let tail = &characters[characters.len() - count / 2..];
            characters[..count.div_ceil(2)].iter().chain(&['…']).chain(tail).collect()
        };
        let counts: Vec<usize> = (1..characters.len()).collect();
        keeping(counts.partition_point(|&count| self.width(&keeping(count)) <= width))
    }

    /// `text` broken at spaces into at most `max_lines` lines, none wider than `width`.
    pub fn wrap(self, text: &str, width: i32, max_lines: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            let is_last = lines.len() == max_lines;
            match lines.last_mut() {
                Some(line) if is_last || self.width(&format!("{line} {word}")) <= width => {
                    line.push(' ');
                    line.push_str(word);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.shorten(line, width)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LABEL: Font = Font { size: 14, bold: false, colour: RGBColor(0, 0, 0) };

    #[test]
    fn a_long_name_keeps_both_ends() {
        let short = LABEL.shorten("readers-on-the-cheap-model-with-retries-v2", 150);
        assert!(short.starts_with("readers") && short.ends_with("-v2") && short.contains('…'), "{short}");
        assert!(LABEL.width(&short) <= 150);
    }

    #[test]
    fn wrapping_keeps_to_the_width_and_the_lines() {
        let lines = LABEL.wrap(&"many words ".repeat(20), 120, 3);
        assert_eq!(lines.len(), 3);
        assert!(LABEL.widest(&lines) <= 120);
    }
}
