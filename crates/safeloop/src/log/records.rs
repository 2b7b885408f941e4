//! A log's text as rows of cells, each with its line.

use std::io::{self, Chain, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};

/// The separator of columns that are lined up with spaces, where a stretch of them counts as one.
pub const SPACES: u8 = b' ';

/// One row of a log.
#[derive(Clone, Default)]
pub struct Record {
    cells: ByteRecord,
    /// The line that the row starts on, as an editor counts it.
    pub line: usize,
    /// Whether a quoted cell runs over several lines.
    pub spans_lines: bool,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell without the spaces and quotes around it; empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        match self.cells.get(column).unwrap_or_default().trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.cell(column)).trim().to_owned()
    }

    /// Whether the line holds nothing, not even a separator.
    pub fn is_blank(&self) -> bool {
        self.len() <= 1 && self.cell(0).is_empty()
    }
}

/// Turns the old Macintosh line end into a line feed, in a text that has no other.
pub struct LineFeeds<R> {
    pub text: R,
    pub from_returns: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        if self.from_returns {
            buffer[..count].iter_mut().filter(|b| **b == b'\r').for_each(|b| *b = b'\n');
        }
        Ok(count)
    }
}

/// The rows of a text.
pub struct Records<R> {
    reader: csv::Reader<Chain<R, &'static [u8]>>,
    separator: u8,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, separator: u8) -> Self {
        // Every row ends in a line feed and nothing else ends one, which makes lines easy to count.
        // A carriage return is then one more space to trim.
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(text.chain(&b"\n"[..]));
        Self { reader, separator }
    }

    /// Reads the next row that is not blank; `false` at the end of the text.
    pub fn read(&mut self, record: &mut Record) -> csv::Result<bool> {
        loop {
            let earliest = self.reader.position().line() as usize;
            if !self.reader.read_byte_record(&mut record.cells)? {
                return Ok(false);
            }
            let last = self.reader.position().line() as usize - 1;
            let inner = match last > earliest {
                true => record.cells.as_slice().iter().filter(|&&byte| byte == b'\n').count(),
                false => 0,
            };
            record.line = (last - inner.min(last)).max(earliest);
            record.spans_lines = inner > 0;
            if self.separator == SPACES {
                let filled = record.cells.iter().filter(|cell| !cell.trim_ascii().is_empty());
                record.cells = filled.collect();
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
    }
}
