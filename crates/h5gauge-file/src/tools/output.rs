//! The name for the copy that a printed command makes.

/// Where a copy may go.
pub struct Output<'a> {
    /// Goes before the input's ending, as in `scan.repacked.h5`.
    pub word: &'static str,
    /// Whether something has this path already. h5repack would overwrite it unasked.
    pub is_taken: &'a dyn Fn(&[u8]) -> bool,
}

impl Output<'_> {
    /// Named after the input, so that the commands for two files never share an output.
    pub fn beside(&self, input: &[u8]) -> Vec<u8> {
        let leaf = input.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1);
        let dot = input.iter().rposition(|byte| *byte == b'.').filter(|dot| *dot > leaf);
        let (stem, ending) = input.split_at(dot.unwrap_or(input.len()));
        let numbered = |number: u64| {
            let number = if number > 1 { format!("-{number}") } else { String::new() };
            [stem, format!(".{}{number}", self.word).as_bytes(), ending].concat()
        };
        (1..).map(numbered).find(|path| !(self.is_taken)(path)).unwrap_or_default()
    }
}
