//! Numbers and tables as text for people.

use indicatif::HumanCount;
use itertools::Itertools;

/// `1 rule`, `1,200 rules`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Rounded down, so that only all is 100%.
pub fn percentage(part: f64, whole: f64) -> String {
    let share = if whole > 0.0 { part / whole } else { 1.0 };
    format!("{:.1}%", (share * 1000.0).floor() / 10.0)
}

/// Rows in columns, of which the last `figures` are set to the right.
pub fn table<const N: usize>(rows: &[[String; N]], figures: usize) -> String {
    let length = |cell: &String| cell.chars().count();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| length(&row[column])).max().unwrap_or(0)
    });
    let padded = |(column, cell): (usize, &String)| {
        // A cell may be wider than `format!` can pad to.
        let padding = || " ".repeat(widths[column] - length(cell));
        match N - column {
            left if left <= figures => padding() + cell,
            1 => cell.clone(),
            _ => cell.clone() + &padding(),
        }
    };
    let line = |row: &[String; N]| row.iter().enumerate().map(padded).join("  ");
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}
