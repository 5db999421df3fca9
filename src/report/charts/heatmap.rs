//! A share over two axes, as coloured cells.

use super::canvas::{Canvas, Rect};
use super::font::Font;
use super::frame::Frame;
use super::legend::Legend;
use super::share::{Cell, Share};
use super::slice::Slice;
use super::{Chart, shades, theme};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

/// These keep a cell about three pixels each way.
pub const MAX_COLUMNS: usize = 256;
const MAX_ROWS: usize = 160;

/// Cells at least this large each way are parted by lines.
const MIN_PARTED_SIZE: i32 = 12;

pub fn draw(slice: &Slice, share: Share) -> Chart {
    let (columns, mut rows) = (slice.x.bins(MAX_COLUMNS), slice.y.bins(MAX_ROWS));
    let mut y_ruler = slice.y.slots();
    if y_ruler.has_names {
        // Names read from the top down.
        rows.iter_mut().for_each(|(_, span)| *span = 1.0 - span.end..1.0 - span.start);
        rows.reverse();
        y_ruler.ticks.iter_mut().for_each(|tick| tick.at = 1.0 - tick.at);
    }
    let bins = || rows.iter().flat_map(|row| columns.iter().map(move |column| (column, row)));
    let cells: Vec<Cell> = bins().map(|((xs, _), (ys, _))| share.worst(slice, xs, ys)).collect();
    let heading = slice.heading(share.title, share.notes(slice, cells.iter()));

    Canvas::chart(share.name, share.title, |canvas| {
        let frame = Frame::draw(canvas, &heading, &slice.x.slots(), &y_ruler);
        let rects: Vec<Rect> = bins()
            .map(|((_, x), (_, y))| Rect {
                left: frame.x(x.start),
                top: frame.y(y.end),
                right: frame.x(x.end),
                bottom: frame.y(y.start),
            })
            .collect();
        let tiles: Vec<_> = rects.iter().copied().zip(cells.iter().map(shades::colour)).collect();
        for (rect, colour) in merged(&tiles, columns.len()) {
            canvas.fill(rect, colour);
        }
        draw_partings(canvas, frame.plot, &rects, columns.len());
        draw_values(canvas, &rects, &cells);
        shades::draw_bar(&mut Legend::new(canvas, frame.legend), share, cells.iter());
        rects.iter().zip(&cells).for_each(|(&rect, cell)| canvas.region(rect, cell.row));
    })
}

/// Joins equal neighbours along each row, then equal runs up the rows. `tiles` start at the bottom left.
fn merged(tiles: &[(Rect, RGBColor)], columns: usize) -> Vec<(Rect, RGBColor)> {
    let (mut closed, mut open) = (Vec::new(), Vec::<(Rect, RGBColor)>::new());
    for row in tiles.chunks(columns) {
        let runs = row.chunk_by(|a, b| a.1 == b.1).map(|run| {
            let (mut rect, colour) = (Rect { right: run[run.len() - 1].0.right, ..run[0].0 }, run[0].1);
            let is_below = |below: &(Rect, RGBColor)| {
                (below.0.left, below.0.right, below.1) == (rect.left, rect.right, colour)
            };
            if let Some(below) = open.iter().position(is_below) {
                rect.bottom = open.swap_remove(below).0.bottom;
            }
            (rect, colour)
        });
        let runs = runs.collect();
        closed.append(&mut open);
        open = runs;
    }
    closed.append(&mut open);
    closed
}

fn draw_partings(canvas: &Canvas, plot: Rect, rects: &[Rect], columns: usize) {
    if rects[0].width().min(rects[0].height()) < MIN_PARTED_SIZE {
        return;
    }
    for rect in &rects[1..columns] {
        canvas.vertical(rect.left, plot.top, plot.bottom, theme::PAPER);
    }
    for rect in rects.iter().step_by(columns).skip(1) {
        canvas.horizontal(rect.bottom, plot.left, plot.right, theme::PAPER);
    }
}

/// Writes every cell's value, in the largest size at which all fit, or writes none.
fn draw_values(canvas: &Canvas, rects: &[Rect], cells: &[Cell]) {
    let fits = |font: &Font| {
        font.line_height() <= rects[0].height()
            && cells.iter().all(|cell| font.width(&shades::label(cell)) + 2 <= rects[0].width())
    };
    let Some(font) = [15, 13, 11].map(|size| Font { size, ..theme::VALUE }).into_iter().find(fits) else {
        return;
    };
    for (rect, cell) in rects.iter().zip(cells) {
        // Values at the good end step back, so that the eye goes to the others.
        let is_quiet = cell.trouble.is_none_or(|trouble| trouble == 0.0);
        let colour = if is_quiet { theme::MUTED } else { theme::ink_on(shades::colour(cell)) };
        canvas.text(&shades::label(cell), rect.centre(), Font { colour, ..font }, HPos::Center);
    }
}
