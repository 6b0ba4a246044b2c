//! The folder in which criterion keeps its latest results: `criterion/GROUP/FUNCTION/new`.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Fork, Repeat, Score};
use crate::error::{Error, Result};
use crate::text_files;

/// The folders beside `new` hold earlier results.
const SAMPLES: &str = "new/sample.json";
const DESCRIPTION: &str = "benchmark.json";

#[derive(Deserialize)]
struct Description {
    full_id: String,
    directory_name: String,
}

/// For each batch, its operations and its nanoseconds.
#[derive(Deserialize)]
struct Samples {
    iters: Vec<f64>,
    times: Vec<f64>,
}

pub(super) fn is_result(file: &Path) -> bool {
    file.ends_with(SAMPLES) && file.with_file_name(DESCRIPTION).exists()
}

fn parse<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_str(&text_files::read_text(file)?)
        .map_err(|error| Error::in_file(file, format!("criterion's results cannot be read: {error}")))
}

pub(super) fn read(file: &Path) -> Result<Score> {
    let Description { full_id: name, directory_name } = parse(&file.with_file_name(DESCRIPTION))?;
    let Samples { iters, times } = parse(file)?;
    let nanos = times.iter().zip(iters).map(|(nanos, operations)| nanos / operations);
    let nanos = Vec::from_iter(nanos.filter(|nanos| nanos.is_normal() && *nanos > 0.0));
    if nanos.is_empty() {
        return Err(Error::in_file(file, format!("{name} has no samples")));
    }
    let depth = Path::new(&directory_name).join(SAMPLES).iter().count();
    let is_cargos = |folder: &&Path| folder.ends_with("criterion") || folder.ends_with("target");
    let folder = file.ancestors().skip(depth).find(|folder| !is_cargos(folder)).unwrap_or(Path::new(""));
    let forks = vec![Fork { nanos, bytes: Vec::new(), threads: 1.0, repeat: Repeat::Batches }];
    Ok(Score { name, file: file.to_owned(), folder: folder.to_owned(), forks })
}
