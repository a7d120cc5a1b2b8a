//! A failing tree, drawn with each rule's pattern as a numbered patch, and the rules' code beside it.

use super::evidence::{Node, Tree};
use crate::report::html::{Grade, scrolling};
use itertools::Itertools;
use maud::{Markup, html};

/// In pixels: the width of a character, the room beside a label, and the height of a level.
const CHARACTER: f64 = 7.3;
const PADDING: f64 = 10.0;
const MARGIN: f64 = 18.0;
const LEVEL: f64 = 58.0;
/// The distance between the numbers on one node.
const STEP: f64 = 19.0;

/// Where a node is drawn.
#[derive(Clone, Default)]
struct Spot {
    parent: Option<usize>,
    x: f64,
    y: f64,
    /// That of its box.
    width: f64,
    /// The width that it takes with all below it.
    span: f64,
    /// The same, of its operands alone.
    below: f64,
}

/// Gives each subtree a strip of its own, with its root in the middle.
fn lay_out(nodes: &[Node]) -> Vec<Spot> {
    let (mut spots, mut path) = (Vec::new(), Vec::new());
    for (index, node) in nodes.iter().enumerate() {
        path.truncate(node.depth);
        let width = node.label.chars().count() as f64 * CHARACTER + 2.0 * PADDING;
        let y = (path.len() as f64 + 0.5) * LEVEL;
        spots.push(Spot { parent: path.last().copied(), y, width, ..Spot::default() });
        path.push(index);
    }
    for index in (0..spots.len()).rev() {
        let own = spots[index].width.max(nodes[index].chain.len() as f64 * STEP + STEP);
        let span = spots[index].below.max(own + 2.0 * MARGIN);
        spots[index].span = span;
        spots[index].parent.into_iter().for_each(|parent| spots[parent].below += span);
    }
    // Where each node's next operand starts.
    let mut next = vec![0.0; spots.len()];
    for (index, spot) in spots.iter_mut().enumerate() {
        let left = spot.parent.map_or(0.0, |parent| next[parent]);
        spot.parent.into_iter().for_each(|parent| next[parent] += spot.span);
        spot.x = (left + spot.span / 2.0).round();
        next[index] = left + (spot.span - spot.below) / 2.0;
    }
    spots
}

pub fn figure(tree: &Tree) -> Markup {
    html! {
        figure.tree {
            (scrolling("Tree", drawing(tree)))
            figcaption {
                ol {
                    @for tile in &tree.cover {
                        li {
                            code { b { (tile.rule) } }
                            @if tile.blamed { " " (Grade::Failed.badge("at fault")) }
                            @match tile.code.as_deref() {
                                None => div { "not run" },
                                Some([]) => div { "no code" },
                                Some(lines) => @for line in lines { div { code { (line) } } },
                            }
                        }
                    }
                }
                @if !tree.variables.is_empty() { p { "With " code { (tree.variables.join(", ")) } "." } }
                @if tree.nodes.iter().any(|node| node.tile.is_none()) {
                    p.lead { "A dashed box is any operand that meets its contract." }
                }
            }
        }
    }
}

fn drawing(Tree { nodes, cover, .. }: &Tree) -> Markup {
    let spots = lay_out(nodes);
    let width = spots.first().map_or(0.0, |root| root.span.ceil());
    let height = spots.iter().map(|spot| spot.y).fold(0.0, f64::max) + LEVEL / 2.0;
    let class = |tile: Option<usize>| match tile.and_then(|tile| cover.get(tile)) {
        Some(tile) => if tile.blamed { Grade::Failed } else { Grade::Remark }.class(),
        None => "given",
    };
    let continues =
        |node: &Node, spot: &Spot| spot.parent.filter(|&it| nodes[it].tile == node.tile);
    let patch = |node: &Node, spot: &Spot| {
        let reach = (spot.width / 2.0 - 8.0).round();
        let up = continues(node, spot)
            .map(|it| format!("M{} {}L{} {}", spot.x, spot.y, spots[it].x, spots[it].y));
        format!("M{} {}h{}{}", spot.x - reach, spot.y, 2.0 * reach, up.unwrap_or_default())
    };
    let label = nodes.iter().map(|node| &node.label).join(", ");
    html! {
        svg role="img" aria-label={ "The tree, in preorder: " (label) } width=(width) height=(height) {
            @for (node, spot) in nodes.iter().zip(&spots).filter(|(node, _)| node.tile.is_some()) {
                path.tile.(class(node.tile)) d=(patch(node, spot)) {}
            }
            @for (spot, parent) in spots.iter().filter_map(|spot| Some((spot, &spots[spot.parent?]))) {
                line.branch x1=(spot.x) y1=(spot.y) x2=(parent.x) y2=(parent.y) {}
            }
            @for (node, spot) in nodes.iter().zip(&spots) {
                @let left = (spot.x - spot.width / 2.0).round();
                g.(class(node.tile)) {
                    rect x=(left) y=(spot.y - 12.0) width=(spot.width.round()) height="24" rx="6" {}
                    text x=(spot.x) y=(spot.y + 4.0) { (node.label) }
                }
                @let own = node.tile.filter(|_| continues(node, spot).is_none());
                @for (place, &tile) in own.iter().chain(&node.chain).enumerate() {
                    @let x = left + place as f64 * STEP;
                    circle.(class(Some(tile))) cx=(x) cy=(spot.y - 15.0) r="9" {}
                    text.step x=(x) y=(spot.y - 11.0) { (tile.saturating_add(1)) }
                }
            }
        }
    }
}
