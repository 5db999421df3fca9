//! From SVG to PNG, with the embedded font.

use super::error::ChartError;
use super::font;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

/// Answers every request with DejaVu Sans. A face's key says whether it is bold.
struct EmbeddedFont;

impl FontResolver for EmbeddedFont {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(FontKey((font.weight() >= 600).into()))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, FontKey(bold): FontKey) -> Option<FontData> {
        Some(FontData::new(font::file(bold == 1), 0))
    }
}

pub fn from_svg(svg: &str) -> Result<Vec<u8>, ChartError> {
    let resolvers = Resolvers { font: &EmbeddedFont, ..Resolvers::default() };
    let tree = Tree::from_str(svg, &Options::default(), &resolvers).map_err(failure)?;
    let size = tree.size().to_int_size();
    let mut pixmap = Pixmap::new(size.width(), size.height()).expect("a chart is not empty");
    resvg::render(&tree, Transform::identity(), &mut pixmap.as_mut());
    pixmap.encode_png().map_err(failure)
}

fn failure(error: impl std::error::Error) -> ChartError {
    ChartError::Png(error.to_string())
}
