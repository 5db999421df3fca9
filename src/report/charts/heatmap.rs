//! A share over two axes, as coloured cells.

use super::canvas::{Canvas, Rect};
use super::chart::{Chart, Layout, Region};
use super::font::Font;
use super::frame::Frame;
use super::legend::Legend;
use super::marks::Highlight;
use super::share::{Cell, Share};
use super::slice::Slice;
use super::{shades, theme};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

/// These keep a cell about three pixels each way.
pub const MAX_COLUMNS: usize = 256;
const MAX_ROWS: usize = 160;

/// Cells at least this large each way are parted by lines.
const MIN_PARTED_SIZE: i32 = 12;
/// A smaller cell is hidden by its star, and needs no frame.
const MIN_FRAMED_SIZE: i32 = 20;

pub fn draw(slice: &Slice, share: Share, layout: Layout) -> Chart {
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

    Canvas::laid_out(layout, share.name, share.title, |canvas| {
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
        let has_values = draw_values(canvas, &rects, &cells, || shades::labels(share, slice.marks, &cells));
        let tiles: Vec<Region> =
            rects.iter().zip(&cells).map(|(&rect, cell)| Region { rect, row: cell.row }).collect();
        slice.marks.outline(canvas, &tiles);
        let picked = slice.pick().and_then(|(x, y)| {
            bins().position(|((xs, _), (ys, _))| xs.contains(&x) && ys.contains(&y)).map(|at| rects[at])
        });
        if let Some(rect @ Rect { left, top, right, bottom }) = picked {
            let lap = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top), (right, top)];
            if rect.width().min(rect.height()) >= MIN_FRAMED_SIZE {
                canvas.outline(&lap, theme::PICK, 3);
            }
            // Clear of the cell's value, and inside the cell where there is room.
            let inset = if rect.width() >= 90 { 14 } else { 0 };
            canvas.star(if has_values { (right - inset, top + inset) } else { rect.centre() });
        }
        let mut legend = Legend::new(canvas, frame.legend);
        shades::draw_bar(&mut legend, slice, share, cells.iter());
        slice.marks.explain(&mut legend, canvas, Highlight::Outline, picked.is_some());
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

/// Writes every cell's value, in the largest size at which all fit, or writes none and returns false.
fn draw_values<L: Iterator<Item = String>>(
    canvas: &Canvas,
    rects: &[Rect],
    cells: &[Cell],
    labels: impl Fn() -> L,
) -> bool {
    let fits = |font: &Font| {
        font.line_height() <= rects[0].height()
            && labels().all(|label| font.width(&label) + 4 <= rects[0].width())
    };
    let Some(font) = [15, 13, 11].map(|size| Font { size, ..theme::VALUE }).into_iter().find(fits) else {
        return false;
    };
    for ((rect, cell), label) in rects.iter().zip(cells).zip(labels()) {
        // Values at the good end step back, so that the eye goes to the others.
        let is_quiet = cell.trouble.is_none_or(|trouble| trouble == 0.0);
        let colour = if is_quiet { theme::MUTED } else { theme::ink_on(shades::colour(cell)) };
        canvas.text(&label, rect.centre(), Font { colour, ..font }, HPos::Center);
    }
    true
}
