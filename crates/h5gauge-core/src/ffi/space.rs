//! Dataspaces and selections.

use std::ptr::null;

use anyhow::{Result, ensure};
use h5gauge_file::Dataspace;
use h5gauge_model::limits::RANK;
use h5gauge_model::{Selection, Span};
use hdf5_sys::h5s::*;

use super::{Id, ask, checked, plain};

pub(crate) struct SpaceId {
    pub(super) id: Id,
    extent: Dataspace,
}

impl SpaceId {
    pub(super) fn adopt(id: Id) -> Result<Self> {
        let (mut dims, mut max_dims) = ([0; RANK], [0; RANK]);
        // SAFETY: the arrays have room for the highest rank.
        let rank = checked(|| unsafe {
            H5Sget_simple_extent_dims(id.0, dims.as_mut_ptr(), max_dims.as_mut_ptr())
        })? as usize;
        let is_null = rank == 0 && ask!(H5Sget_simple_extent_type(id.0)) == H5S_class_t::H5S_NULL;
        let max_dims =
            max_dims[..rank].iter().map(|max| (*max != H5S_UNLIMITED).then_some(*max)).collect();
        Ok(Self {
            id,
            extent: Dataspace { dims: (!is_null).then(|| dims[..rank].to_vec()), max_dims },
        })
    }

    pub(crate) fn new(dims: Option<&[u64]>, unlimited: &[usize]) -> Result<Self> {
        let id = match dims {
            None => plain!(H5Screate(H5S_class_t::H5S_NULL)),
            Some([]) => plain!(H5Screate(H5S_class_t::H5S_SCALAR)),
            Some(dims) => {
                let max = |axis| if unlimited.contains(&axis) { H5S_UNLIMITED } else { dims[axis] };
                let max_dims: Vec<u64> = (0..dims.len()).map(max).collect();
                // SAFETY: both arrays are as long as the rank given.
                checked(|| unsafe {
                    H5Screate_simple(dims.len() as i32, dims.as_ptr(), max_dims.as_ptr())
                })
            }
        };
        Self::adopt(Id::own(id)?)
    }

    pub(super) fn extent(&self) -> &Dataspace {
        &self.extent
    }

    pub(super) fn select(&self, selection: &Selection) -> Result<()> {
        if selection.elements() == 0 {
            return plain!(H5Sselect_none(self.id.0)).map(drop);
        }
        match selection {
            Selection::Slab(spans) if spans.is_empty() => {
                plain!(H5Sselect_all(self.id.0)).map(drop)
            }
            Selection::Slab(spans) => self.select_slab(H5S_seloper_t::H5S_SELECT_SET, spans),
            Selection::Union(slabs) => {
                plain!(H5Sselect_none(self.id.0))?;
                slabs
                    .iter()
                    .try_for_each(|spans| self.select_slab(H5S_seloper_t::H5S_SELECT_OR, spans))
            }
            Selection::Points(points) => {
                ensure!(
                    points.iter().all(|point| point.len() == self.extent.max_dims.len()),
                    "a point has the wrong rank"
                );
                let flat = points.concat();
                // SAFETY: `flat` holds a coordinate of this dataspace's rank for each point.
                checked(|| unsafe {
                    H5Sselect_elements(
                        self.id.0,
                        H5S_seloper_t::H5S_SELECT_SET,
                        points.len(),
                        flat.as_ptr(),
                    )
                })
                .map(drop)
            }
        }
    }

    fn select_slab(&self, how: H5S_seloper_t, spans: &[Span]) -> Result<()> {
        let [mut start, mut stride, mut count, mut block] = [[0; RANK]; 4];
        for (axis, span) in spans.iter().enumerate() {
            (start[axis], stride[axis], count[axis], block[axis]) =
                (span.start, span.stride, span.count, span.block);
        }
        let block = if spans.iter().all(|span| span.block == 1) { null() } else { block.as_ptr() };
        // SAFETY: the arrays have room for the highest rank.
        checked(|| unsafe {
            H5Sselect_hyperslab(
                self.id.0,
                how,
                start.as_ptr(),
                stride.as_ptr(),
                count.as_ptr(),
                block,
            )
        })
        .map(drop)
    }
}
