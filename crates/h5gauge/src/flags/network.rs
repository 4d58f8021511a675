//! A latency and a bandwidth, as they are typed.

use anyhow::{Context, Result};
use h5gauge_model::text::parse_size;

pub(crate) fn latency(typed: &str) -> Result<f64> {
    let (number, unit) =
        typed.trim().split_at(typed.trim().trim_end_matches(char::is_alphabetic).len());
    let number = number.trim().parse::<f64>().ok();
    let seconds = match unit {
        "ms" => number.map(|it| it / 1e3),
        "s" => number,
        _ => number.filter(|it| *it == 0.0),
    };
    seconds
        .filter(|it| (0.0..=3600.0).contains(it))
        .context("give up to an hour with its unit, as in 50ms or 0.05s")
}

pub(crate) fn bandwidth(typed: &str) -> Result<u64> {
    let size = typed.trim().trim_end_matches("/s");
    let in_bits = ["bit", "bps", "b"].into_iter().find_map(|unit| size.strip_suffix(unit));
    let bytes = match in_bits {
        Some(_) if size.ends_with('b') => None,
        Some(prefixed) => parse_size(&format!("{prefixed}B")).ok().map(|bits| bits / 8),
        None => parse_size(size).ok(),
    };
    bytes
        .filter(|bytes| *bytes > 0 && !typed.trim().ends_with(|last: char| last.is_ascii_digit()))
        .context("give bytes or bits a second, as in 20MB/s, 100MiB/s or 1Gbit/s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_is_typed_with_its_units() {
        assert_eq!(["50ms", " 0.2 s", "0"].map(|it| latency(it).unwrap()), [0.05, 0.2, 0.0]);
        assert!(["50", "-1s", "fast", "nans", "1h"].iter().all(|it| latency(it).is_err()));
        let rates = ["20MB/s", "1 MiB", "100Mbit/s", "1Gbps"].map(|it| bandwidth(it).unwrap());
        assert_eq!(rates, [20_000_000, 1 << 20, 12_500_000, 125_000_000]);
        assert!(["0", "100", "100M", "100Mb/s", ""].iter().all(|it| bandwidth(it).is_err()));
    }
}
