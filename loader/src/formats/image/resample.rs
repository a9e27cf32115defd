//! Changes a picture's size by a few pixels, as a GPU does when it draws one at another size.

/// Weights are whole numbers out of this.
const WHOLE: u32 = 256;

/// From 8-bit RGBA `pixels` of the size `from`, fills `out`, which has the size `to`.
pub fn bilinear(pixels: &[u8], from: (u32, u32), out: &mut [u8], to: (u32, u32)) {
    let rows: Vec<_> = pixels.as_chunks::<4>().0.chunks(from.0 as usize).collect();
    let columns: Vec<_> = taps(from.0, to.0).collect();
    let out_rows = out.as_chunks_mut::<4>().0.chunks_mut(to.0 as usize);
    for (out, (upper, lower, down)) in out_rows.zip(taps(from.1, to.1)) {
        for (out, &(left, right, across)) in out.iter_mut().zip(&columns) {
            *out = std::array::from_fn(|channel| {
                let [upper, lower] = [rows[upper], rows[lower]]
                    .map(|row| mix(row[left][channel].into(), row[right][channel].into(), across));
                ((mix(upper, lower, down) + WHOLE * WHOLE / 2) / (WHOLE * WHOLE)) as u8
            });
        }
    }
}

fn mix(first: u32, second: u32, weight: u32) -> u32 {
    first * (WHOLE - weight) + second * weight
}

/// For each new pixel along a side, the two old ones that it lies between, and the weight of the second.
fn taps(from: u32, to: u32) -> impl Iterator<Item = (usize, usize, u32)> {
    let (from, to, whole) = (u64::from(from), u64::from(to), u64::from(WHOLE));
    (0..to).map(move |index| {
        let at = ((2 * index + 1) * from * whole / (2 * to)).saturating_sub(whole / 2);
        let first = at / whole;
        (first as usize, (first + 1).min(from - 1) as usize, (at % whole) as u32)
    })
}

#[cfg(test)]
mod test {
    use super::*;

    #[test]
    fn a_ramp_stays_one_and_the_same_size_changes_nothing() {
        let ramp = |values: &[u8]| Vec::from_iter(values.iter().flat_map(|v| [*v, 0, 255, *v]));
        let (mut out, pixels) = (vec![0; 16], ramp(&[0, 80]));
        bilinear(&pixels, (2, 1), &mut out, (4, 1));
        assert_eq!(out, ramp(&[0, 20, 60, 80]));
        bilinear(&pixels, (1, 2), &mut out, (1, 4));
        assert_eq!(out, ramp(&[0, 20, 60, 80]));
        bilinear(&ramp(&[9, 200, 3, 77]), (2, 2), &mut out, (2, 2));
        assert_eq!(out, ramp(&[9, 200, 3, 77]));
    }
}
