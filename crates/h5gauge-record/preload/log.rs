//! Appends records to the trace through mapped blocks, which survive `_exit` and `kill -9`.
//!
//! A process claims a block by appending zeros to the file. So a full disk shows as a failed write
//! and not as a fault in the mapping, and no descriptor stays open for the program to trip over.

use std::fs::OpenOptions;
use std::io::{Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::format::{BLOCK_HEADER_BYTES, LOST_AT, PAGE, TOTALS, totals};
use crate::system::{MAP_SHARED, PROT_READ_WRITE, RLIMIT_FSIZE, getrlimit, mmap, munmap};

const LARGEST_USUAL_BLOCK: usize = 1 << 20;

pub(crate) struct Block {
    start: *mut u8,
    length: usize,
    used: usize,
}

impl Block {
    #[inline]
    pub(crate) fn totals(&mut self) -> &mut [u64; totals::COUNT] {
        // SAFETY: they fit in the first page of the mapping, aligned, and only this block points there.
        unsafe { &mut *self.start.add(BLOCK_HEADER_BYTES).cast() }
    }

    fn set_process(&mut self, process: u64) {
        // SAFETY: the mapping is page-aligned and longer than a u64.
        unsafe { self.start.cast::<u64>().write(process) };
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that nothing else points into.
        unsafe { munmap(self.start.cast(), self.length) };
    }
}

pub(crate) struct Log {
    path: PathBuf,
    /// The offset of this process's first block, which no other process can share.
    process: u64,
    block: Option<Block>,
    stopped: bool,
}

impl Log {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, process: 0, block: None, stopped: false }
    }

    pub(crate) fn process(&self) -> u64 {
        self.process
    }

    pub(crate) fn start_again(&mut self) {
        (self.process, self.block) = (0, None);
    }

    #[inline]
    pub(crate) fn append(&mut self, record: &[u8]) {
        let fits = |block: &Block| BLOCK_HEADER_BYTES + block.used + record.len() <= block.length;
        if !self.stopped
            && !self.block.as_ref().is_some_and(fits)
            && self.claim(record.len()).is_none()
        {
            self.give_up();
        }
        let Some(block) = &mut self.block else { return };
        // SAFETY: the record fits in the mapping, and the count at byte 12 of a page is aligned.
        // The count is stored last, so that a reader never sees half a record.
        unsafe {
            block
                .start
                .add(BLOCK_HEADER_BYTES + block.used)
                .copy_from_nonoverlapping(record.as_ptr(), record.len());
            block.used += record.len();
            AtomicU32::from_ptr(block.start.add(12).cast())
                .store(block.used as u32, Ordering::Release);
        }
    }

    /// Stops for good, and says so in the trace's header.
    pub(crate) fn give_up(&mut self) {
        (self.stopped, self.block) = (true, None);
        if may_write_up_to(PAGE as u64)
            && let Ok(file) = OpenOptions::new().write(true).open(&self.path)
        {
            let _ = file.write_at(&[1], LOST_AT as u64);
        }
    }

    #[cold]
    fn claim(&mut self, record_bytes: usize) -> Option<()> {
        let usual =
            self.block.as_ref().map_or(PAGE, |block| (2 * block.length).min(LARGEST_USUAL_BLOCK));
        let length = usual.max((BLOCK_HEADER_BYTES + record_bytes).next_multiple_of(PAGE));
        let (mut block, offset) = self.map_new(length)?;
        if self.process == 0 {
            self.process = offset;
        }
        block.set_process(self.process);
        self.block = Some(block);
        Some(())
    }

    /// A failure is final, and loses no record, so the trace does not tell of it.
    #[cold]
    pub(crate) fn claim_totals(&mut self) -> Option<Block> {
        let claimed = if self.stopped { None } else { self.map_new(PAGE) };
        self.stopped = claimed.is_none();
        let (mut block, _) = claimed?;
        block.set_process(TOTALS);
        Some(block)
    }

    /// A block at the end of the file, and its offset there.
    fn map_new(&self, length: usize) -> Option<(Block, u64)> {
        let mut blank = Vec::new();
        blank.try_reserve_exact(length).ok()?;
        blank.resize(length, 0);
        blank[8..12]
            .copy_from_slice(&u32::try_from(length - BLOCK_HEADER_BYTES).ok()?.to_le_bytes());

        let mut file = OpenOptions::new().read(true).append(true).open(&self.path).ok()?;
        // Other processes may append meanwhile, hence the margin.
        let end = file.metadata().ok()?.len() + (length + 16 * LARGEST_USUAL_BLOCK) as u64;
        // One write, since only that is atomic among processes.
        if !may_write_up_to(end) || file.write(&blank).ok()? != length {
            return None;
        }
        let offset = file.stream_position().ok()? - length as u64;
        // SAFETY: a fresh shared mapping of bytes that exist and that this process alone has claimed.
        // It fails if a short write by another process has left the offset unaligned.
        let start = unsafe {
            mmap(
                std::ptr::null_mut(),
                length,
                PROT_READ_WRITE,
                MAP_SHARED,
                file.as_raw_fd(),
                offset as i64,
            )
        };
        (start as isize != -1).then(|| (Block { start: start.cast(), length, used: 0 }, offset))
    }
}

/// Writing past `ulimit -f` would kill the program with SIGXFSZ.
fn may_write_up_to(end: u64) -> bool {
    let mut limits = [0; 2];
    getrlimit(RLIMIT_FSIZE, &mut limits) == 0 && end <= limits[0]
}
