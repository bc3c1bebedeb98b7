//! The document, and the picture that shows without the script.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::graph::{Graph, change, least_weight, percent};
use super::labels::{amount, counted, escaped, fitted};
use super::{data, palette};
use crate::escape::printable;
use crate::export::code::Category;
use crate::export::job::Job;
use crate::export::tree::{CURRENT, Node};

// In pixels. The script gets them as attributes.
const WIDTH: usize = 1200;
const MARGIN: usize = 12;
const HEADER: usize = 56;
const HEADING: usize = 28;
const ROW: usize = 18;
const PADDING: f64 = 3.0;
const CHARACTER: f64 = 7.25;
const NARROWEST: f64 = 1.0;
/// Above the low rows, a graph ends where a row is narrower than this. A few thin spires would
/// otherwise make it mostly blank.
const SPIRE: f64 = 24.0;
const LOW_ROWS: usize = 32;

const MAX_DRAWN: usize = 4000;
const MAX_ROWS: u32 = 128;

pub(super) fn draw(job: &Job, graphs: &[Graph]) -> String {
    let (mut body, mut top) = (String::new(), HEADER);
    for graph in graphs {
        top = draw_graph(graph, MAX_DRAWN / graphs.len(), top, &mut body);
    }
    if graphs.is_empty() {
        let _ = write!(
            body,
            r#"<text class="heading" x="{MARGIN}" y="{}">No samples</text>"#,
            top + ROW
        );
        top += HEADING;
    }
    let (height, title) = (top + MARGIN, escaped(&printable(&job.title())));
    let (subtitle, legend) = (escaped(&printable(&subtitle(job))), legend(graphs));
    let (style, script) = (include_str!("style.css"), include_str!("script.js"));
    let data = escaped(&data::of(graphs));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" data-margin="{MARGIN}" data-header="{HEADER}" data-heading="{HEADING}" data-row="{ROW}" data-padding="{PADDING}" data-character="{CHARACTER}" data-narrowest="{NARROWEST}" data-spire="{SPIRE}" data-low-rows="{LOW_ROWS}">
<title>{title}</title>
<style>{style}</style>
<rect class="paper" width="100%" height="100%"/>
<g id="graphs">
{body}</g>
<g id="header">
<rect class="paper" width="100%" height="{HEADER}"/>
<text id="title" x="{MARGIN}" y="26">{title}</text>
<text id="subtitle" x="{MARGIN}" y="45">{subtitle}</text>
<text id="legend" x="100%" y="45" transform="translate(-{MARGIN})">{legend}</text>
</g>
<script id="data" type="application/json">{data}</script>
<script><![CDATA[
{script}]]></script>
</svg>
"#
    )
}

fn subtitle(job: &Job) -> String {
    let (selection, lost) = (job.selection, job.selection.profile.lost_samples());
    let parts = [
        selection
            .profile
            .times
            .recorded
            .map(|(first, last)| format!("recorded for {}", amount(last - first, true))),
        selection.profile.facts.architecture.clone(),
        (lost > 0).then(|| format!("{} lost", counted(lost, "sample"))),
        (!selection.profile.is_complete()).then(|| "incomplete".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn legend(graphs: &[Graph]) -> String {
    let mut kinds = BTreeMap::new();
    for graph in graphs {
        for node in graph.tree.nodes.iter().filter(|node| node.category != Category::Other) {
            let key = (node.is_inlined, node.category, graph.is_off_cpu);
            kinds.entry(key).or_insert_with(|| palette::legend_entry(node, graph.is_off_cpu));
        }
    }
    let mut entries: Vec<_> = kinds.into_values().collect();
    entries.dedup_by_key(|entry| entry.0);
    if graphs.iter().any(|graph| graph.full_change.is_some()) {
        entries = palette::CHANGE_LEGEND.into();
    }
    let entry = |(name, colour)| format!(r#"&#8195;<tspan fill="{colour}">■</tspan> {name}&#160;"#);
    entries.into_iter().map(entry).collect()
}

/// Gives the height at which it ends.
fn draw_graph(graph: &Graph, limit: usize, top: usize, out: &mut String) -> usize {
    let (nodes, root) = (&graph.tree.nodes, &graph.tree.nodes[0]);
    let pixels = |period: u64| {
        percent(period, root.total[CURRENT].period) / 100.0 * (WIDTH - 2 * MARGIN) as f64
    };
    let too_light =
        least_weight(nodes, limit).filter(|&weight| weight < root.total[CURRENT].period);
    let is_drawn = |node: &Node| {
        let period = node.total[CURRENT].period;
        pixels(period) >= NARROWEST && Some(period) > too_light && node.depth < MAX_ROWS
    };
    let mut widths = [0.0; MAX_ROWS as usize];
    for node in nodes.iter().filter(|node| is_drawn(node)) {
        widths[node.depth as usize] += pixels(node.total[CURRENT].period);
    }
    // A picture cannot scroll to its base, so it asks more of each higher row.
    let is_kept = |&(row, &width): &(usize, &f64)| {
        width > 0.0 && (row < LOW_ROWS || width >= SPIRE + 2.0 * (row - LOW_ROWS) as f64)
    };
    let rows = widths.iter().enumerate().take_while(is_kept).count();
    let bottom = top + HEADING + rows * ROW;
    let (y, heading) = (top + ROW, escaped(&graph.heading));
    let _ = writeln!(out, r#"<text class="heading" x="{MARGIN}" y="{y}">{heading}</text>"#);
    // For each depth, where its next frame starts.
    let mut starts = vec![0];
    for node in nodes {
        let (depth, weight) = (node.depth as usize, node.total[CURRENT]);
        starts.truncate(depth + 1);
        let start: u64 = starts[depth];
        starts[depth] = start.saturating_add(weight.period);
        starts.push(start);
        if !is_drawn(node) || depth >= rows {
            continue;
        }
        let (x, y) = (MARGIN as f64 + pixels(start), bottom - (depth + 1) * ROW);
        let (name, width) = (graph.tree.name(node), pixels(weight.period));
        let share = percent(weight.period, root.total[CURRENT].period);
        let change = graph.full_change.map(|_| format!(", {:+.2} points", change(node, root)));
        let _ = write!(
            out,
            r#"<g class="frame"><title>{} ({share:.2}%, {}{})</title><rect x="{x:.1}" y="{y}" width="{width:.1}" height="{ROW}" rx="2" fill="{}"/>"#,
            escaped(name),
            counted(weight.samples, "sample"),
            change.unwrap_or_default(),
            graph.colour(node),
        );
        let label = escaped(&fitted(name, ((width - 2.0 * PADDING) / CHARACTER) as usize));
        if !label.is_empty() {
            let _ =
                write!(out, r#"<text x="{:.1}" y="{}">{label}</text>"#, x + PADDING, y + ROW - 5);
        }
        out.push_str("</g>\n");
    }
    bottom + MARGIN
}
