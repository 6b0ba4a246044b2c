//! pandas turns a column of integers with nulls into floats, which changes ids, unless the schema's metadata objects.

use serde_json::json;

/// That metadata's key and value, for columns with these names that are unsigned or not.
pub(crate) fn keeping_integers<'c>(columns: impl Iterator<Item = (&'c str, bool)>) -> Option<(&'static str, String)> {
    let columns = Vec::from_iter(columns.map(|(name, is_unsigned)| {
        let (stored, nullable) = if is_unsigned { ("uint64", "UInt64") } else { ("int64", "Int64") };
        json!({"name": name, "field_name": name, "pandas_type": stored, "numpy_type": nullable, "metadata": null})
    }));
    (!columns.is_empty())
        .then(|| ("pandas", json!({"index_columns": [], "column_indexes": [], "columns": columns}).to_string()))
}
