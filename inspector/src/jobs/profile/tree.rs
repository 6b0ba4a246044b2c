//! A call tree in text.

use std::io::{self, Write};

use foldhash::HashMap;

use super::shape::Shaped;
use crate::jvm::stacks::FrameId;
use crate::text::spell::terminal_safe_line;

/// Frames with less of the total are left out, so a tree has at most a hundred leaves.
const LEAST_PERCENT: f64 = 1.0;

/// The samples whose paths go through one frame.
struct Node<Path> {
    frame: FrameId,
    total: u64,
    /// The rest of each one's path, and its value.
    samples: Vec<(Path, u64)>,
}

/// The greatest first, and the value of the samples whose paths end here.
fn children<Path: Iterator<Item = FrameId>>(samples: Vec<(Path, u64)>) -> (Vec<Node<Path>>, u64) {
    let (mut by_frame, mut own) = (HashMap::default(), 0_u64);
    for (mut path, value) in samples {
        let Some(frame) = path.next() else {
            own = own.saturating_add(value);
            continue;
        };
        let node = by_frame.entry(frame).or_insert_with(|| Node { frame, total: 0, samples: Vec::new() });
        node.total = node.total.saturating_add(value);
        node.samples.push((path, value));
    }
    let mut nodes = Vec::from_iter(by_frame.into_values());
    nodes.sort_by_key(|node| (std::cmp::Reverse(node.total), node.frame));
    (nodes, own)
}

pub(super) fn write(shaped: &Shaped, out: &mut dyn Write) -> io::Result<()> {
    let merged = shaped.merged();
    let samples = Vec::from_iter(merged.iter().map(|sample| (shaped.path(sample), shaped.value(sample.amount))));
    let all = samples.iter().fold(0_u64, |all, (_, value)| all.saturating_add(*value));
    let percent = |value: u64| 100.0 * value as f64 / all.max(1) as f64;
    let (title, next) = (terminal_safe_line(&shaped.title), if shaped.reverse { "callers" } else { "callees" });
    writeln!(out, "{title}: {}. Frames under {LEAST_PERCENT}% are left out.", shaped.unit().spell(all.into()))?;
    writeln!(out, "Each frame is followed by its {next}. Where there are several, each starts with a +.\n")?;
    writeln!(out, " Total    Own  Frame")?;

    // Only a fork indents, since stacks can be hundreds of frames deep.
    let mut pending = Vec::new();
    let defer = |pending: &mut Vec<_>, mut nodes: Vec<Node<_>>, forks: usize| {
        nodes.retain(|node| percent(node.total) >= LEAST_PERCENT);
        let is_a_fork = nodes.len() > 1;
        pending.extend(nodes.into_iter().rev().map(|node| (node, forks + usize::from(is_a_fork), is_a_fork)));
    };
    defer(&mut pending, children(samples).0, 0);
    while let Some((node, forks, starts_a_branch)) = pending.pop() {
        let (nodes, own) = children(node.samples);
        let own = if own == 0 { String::new() } else { format!("{:.1}%", percent(own)) };
        let (mark, name) = (if starts_a_branch { "+ " } else { "" }, shaped.stacks.frames[node.frame].text());
        let (total, indent) = (percent(node.total), 2 * forks);
        writeln!(out, "{total:5.1}% {own:>6}  {mark:>indent$}{}", terminal_safe_line(&name))?;
        defer(&mut pending, nodes, forks);
    }
    Ok(())
}
