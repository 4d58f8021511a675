//! The shuffle filter: every element's first byte, then every second byte, and so on.
//! Bytes after the last whole element stay where they are.

pub(super) fn apart(elements: &[u8], width: usize) -> Vec<u8> {
    let mut planes = Vec::with_capacity(elements.len());
    match width {
        0 | 1 => {}
        2 => split::<2>(elements, &mut planes),
        4 => split::<4>(elements, &mut planes),
        8 => split::<8>(elements, &mut planes),
        _ => (0..width)
            .for_each(|byte| planes.extend(elements.chunks_exact(width).map(|it| it[byte]))),
    }
    planes.extend(&elements[planes.len()..]);
    planes
}

pub(super) fn together(planes: &[u8], width: usize) -> Vec<u8> {
    let mut elements = match width {
        0 | 1 => Vec::new(),
        2 => join::<2>(planes),
        4 => join::<4>(planes),
        8 => join::<8>(planes),
        _ => {
            let count = planes.len() / width;
            let element = |nth| (0..width).map(move |byte| planes[byte * count + nth]);
            (0..count).flat_map(element).collect()
        }
    };
    elements.extend(&planes[elements.len()..]);
    elements
}

// With the width a constant, the compiler makes vector code of these two.

fn split<const WIDTH: usize>(elements: &[u8], planes: &mut Vec<u8>) {
    for byte in 0..WIDTH {
        planes.extend(elements.as_chunks::<WIDTH>().0.iter().map(|element| {
            let mut word = [0; 8];
            word[..WIDTH].copy_from_slice(element);
            match WIDTH {
                8 => element[byte],
                _ => (u64::from_le_bytes(word) as u32 >> (8 * byte)) as u8,
            }
        }));
    }
}

fn join<const WIDTH: usize>(planes: &[u8]) -> Vec<u8> {
    let count = planes.len() / WIDTH;
    let planes: [&[u8]; WIDTH] = std::array::from_fn(|byte| &planes[byte * count..][..count]);
    let mut elements = vec![[0; WIDTH]; count];
    for nth in 0..count {
        for byte in 0..WIDTH {
            elements[nth][byte] = planes[byte][nth];
        }
    }
    elements.into_flattened()
}
