//! Reads the text of views, ours or the JDK's, back into cells.

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Table {
    pub(super) title: String,
    pub(super) labels: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
}

/// The text must have no wrapped cells. A form becomes a table with one row.
pub(super) fn parse(text: &str) -> Vec<Table> {
    let complaint =
        |line: &&str| ["Can't find", "Missing event", "Use 'SHOW"].iter().any(|start| line.starts_with(start));
    let text = text.lines().filter(|line| !complaint(line)).collect::<Vec<_>>().join("\n");
    let is_rule = |line: &str| line.starts_with('-') && line.bytes().all(|byte| b"- ".contains(&byte));
    let (mut tables, mut title) = (Vec::<Table>::new(), None);
    for paragraph in text.split("\n\n").map(|paragraph| paragraph.trim_matches('\n')).filter(|text| !text.is_empty()) {
        let lines: Vec<_> = paragraph.lines().collect();
        if let Some(title) = title.take() {
            assert!(is_rule(lines[1]), "{paragraph}");
            let cut = |line: &&str| {
                let mut rest = line.chars();
                let cell = |rule: &str| rest.by_ref().take(rule.len() + 1).collect::<String>().trim().to_owned();
                lines[1].split(' ').map(cell).collect()
            };
            tables.push(Table { title, labels: cut(&lines[0]), rows: lines[2..].iter().map(cut).collect() });
        } else if let Some(title) = lines[0].strip_prefix("No events found for '") {
            tables.push(Table { title: title.trim_end_matches("'.").to_owned(), ..Table::default() });
        } else if lines.len() == 2 && is_rule(lines[1]) {
            tables.push(Table { title: lines[0].to_owned(), labels: Vec::new(), rows: vec![Vec::new()] });
        } else if paragraph.starts_with(' ') {
            title = Some(paragraph.trim().to_owned());
        } else {
            let (form, (label, value)) = (tables.last_mut().unwrap(), paragraph.split_once(": ").expect(paragraph));
            form.labels.push(label.to_owned());
            form.rows[0].push(value.lines().map(str::trim).collect());
        }
    }
    tables
}
