//! What the objects in this process import, read from the tables that the dynamic loader used.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::slice::from_raw_parts;

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const READABLE_CODE: u32 = 0x4 | 0x1;

const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const SYMBOL_BYTES: usize = 24;

const R_X86_64_64: u32 = 1;
const R_X86_64_GLOB_DAT: u32 = 6;
const R_X86_64_JUMP_SLOT: u32 = 7;

/// `Elf64_Phdr`
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_bytes: usize,
    bytes: usize,
    alignment: usize,
}

/// `Elf64_Rela`
#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

/// The start of `dl_phdr_info`. The loader keeps the object mapped while it lends this.
#[repr(C)]
pub(crate) struct Object {
    base: usize,
    name: *const c_char,
    first_segment: *const Segment,
    segment_count: u16,
    loads: u64,
}

/// A word of an object that the loader fills with a symbol's address.
pub(crate) struct Import<'a> {
    pub(crate) name: &'a CStr,
    kind: u32,
    slot: usize,
}

type Visitor<'a> = &'a mut dyn FnMut(&Object) -> bool;

unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: extern "C" fn(&Object, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
}

/// Visits objects until `is_done`, which must not call the loader.
fn visit_until(mut is_done: Visitor<'_>) {
    extern "C" fn visit(object: &Object, _size: usize, is_done: *mut c_void) -> c_int {
        // SAFETY: this is the pointer that is passed below.
        unsafe { (*is_done.cast::<Visitor<'_>>())(object).into() }
    }
    // SAFETY: the visitor outlives the call.
    unsafe { dl_iterate_phdr(visit, (&raw mut is_done).cast()) };
}

/// What `ask` finds in each object, in order of loading. It must not call the loader.
pub(crate) fn filter_map<T>(ask: impl Fn(&Object) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    visit_until(&mut |object| {
        found.extend(ask(object));
        false
    });
    found
}

/// How many objects this process has loaded so far.
pub(crate) fn loads() -> u64 {
    let mut loads = 0;
    visit_until(&mut |object| {
        loads = object.loads;
        true
    });
    loads
}

impl Import<'_> {
    /// Until a lazy import is first called, this is an address in its own object.
    pub(crate) fn value(&self) -> usize {
        // SAFETY: the loader writes a word here, and the object is mapped while its name is borrowed.
        unsafe { (self.slot as *const usize).read_unaligned() }
    }
}

impl Object {
    fn segments(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
        // SAFETY: the loader gave this address and this count.
        let all = unsafe { from_raw_parts(self.first_segment, self.segment_count.into()) };
        all.iter().filter(move |it| it.kind == kind && it.flags & flags == flags).map(|it| {
            let start = self.base.wrapping_add(it.address);
            start..start + it.bytes
        })
    }

    pub(crate) fn holds(&self, address: usize) -> bool {
        self.segments(PT_LOAD, 0).any(|segment| segment.contains(&address))
    }

    pub(crate) fn address(&self) -> Option<usize> {
        self.segments(PT_LOAD, 0).next().map(|segment| segment.start)
    }

    fn dynamic(&self, tag: usize) -> Option<usize> {
        let section = self.segments(PT_DYNAMIC, 0).next()?;
        // SAFETY: the dynamic section is an array of tags and values.
        let entries: &[[usize; 2]] =
            unsafe { from_raw_parts(section.start as _, section.len() / 16) };
        entries
            .iter()
            .take_while(|entry| entry[0] != 0)
            .find(|entry| entry[0] == tag)
            .map(|it| it[1])
    }

    fn table(&self, tag: usize) -> Option<usize> {
        // The loader makes these addresses absolute, unless the section is read-only.
        let stated = self.dynamic(tag)?;
        [stated, self.base.wrapping_add(stated)].into_iter().find(|address| self.holds(*address))
    }

    pub(crate) fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        let relocations = |(table, bytes)| -> Option<&[Relocation]> {
            let count = self.dynamic(bytes)? / size_of::<Relocation>();
            // SAFETY: the loader has relocated the object by this table.
            Some(unsafe { from_raw_parts(self.table(table)? as _, count) })
        };
        let tables = self.table(DT_SYMTAB).zip(self.table(DT_STRTAB));
        let all = [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)].map(relocations);
        let stores_address = |it: &&Relocation| {
            [R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT].contains(&it.kind)
        };
        all.into_iter().flatten().flatten().filter(stores_address).filter_map(move |it| {
            let (symbols, names) = tables?;
            // SAFETY: a relocation names an entry of the symbol table, which starts with the offset
            // of a name that ends in NUL.
            let name = unsafe {
                let offset = *((symbols + it.symbol as usize * SYMBOL_BYTES) as *const u32);
                CStr::from_ptr((names + offset as usize) as _)
            };
            Some(Import { name, kind: it.kind, slot: self.base.wrapping_add(it.offset) })
        })
    }

    /// Whether the object jumps to a function or takes its address, where most only call it.
    pub(crate) fn hands_on(&self, function: &CStr) -> bool {
        const CALL_THROUGH: [u8; 2] = [0xff, 0x15];
        const JUMP_THROUGH: [u8; 2] = [0xff, 0x25];
        let is_jump = |opcode: [u8; 2]| matches!(opcode, [_, 0xe9] | [0x0f, 0x80..=0x8f]);
        self.imports().filter(|import| import.name == function).any(|import| {
            let mut uses = self.relative_operands().filter(|it| it.target == import.slot);
            match import.kind {
                R_X86_64_GLOB_DAT => uses.any(|it| it.opcode != CALL_THROUGH),
                // The slot is used by a stub alone, which may start with `endbr64` and `bnd`.
                R_X86_64_JUMP_SLOT => {
                    uses.find(|it| it.opcode == JUMP_THROUGH).is_some_and(|stub| {
                        let entry = stub.address - 5..=stub.address;
                        self.relative_operands()
                            .any(|it| is_jump(it.opcode) && entry.contains(&it.target))
                    })
                }
                _ => true,
            }
        })
    }

    /// Every six bytes of code, read as an instruction that ends in a displacement.
    fn relative_operands(&self) -> impl Iterator<Item = Operand> {
        self.segments(PT_LOAD, READABLE_CODE).flat_map(|segment| {
            // SAFETY: the segment is mapped and readable.
            let code: &[u8] = unsafe { from_raw_parts(segment.start as _, segment.len()) };
            segment.zip(code.array_windows()).map(
                |(address, &[a, b, ref displacement @ ..]): (_, &[u8; 6])| {
                    let displacement = i32::from_le_bytes(*displacement) as isize;
                    Operand {
                        address,
                        opcode: [a, b],
                        target: (address + 6).wrapping_add_signed(displacement),
                    }
                },
            )
        })
    }
}

struct Operand {
    address: usize,
    opcode: [u8; 2],
    target: usize,
}
