//! From a decoder's planes to interleaved 16-bit samples.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f32x8, i32x8};
use symphonia::core::audio::conv::IntoSample;
use symphonia::core::audio::{Audio, GenericAudioBufferRef};

/// Gives what symphonia would. Its own loop is scalar, so mono and stereo floats take a faster one.
pub(super) fn interleave(decoded: &GenericAudioBufferRef, out: &mut [i16]) {
    if let GenericAudioBufferRef::F32(floats) = decoded {
        match [0, 1, 2].map(|channel| floats.plane(channel)) {
            [Some(only), None, _] => return dispatch!(Level::new(), simd => mono(simd, only, out)),
            [Some(left), Some(right), None] => {
                return dispatch!(Level::new(), simd => stereo(simd, left, right, out));
            }
            _ => {}
        }
    }
    decoded.copy_to_slice_interleaved(out);
}

#[inline(always)]
fn mono<S: Simd>(simd: S, samples: &[f32], out: &mut [i16]) {
    let ((blocks, rest), (out_blocks, out_rest)) = (samples.as_chunks(), out.as_chunks_mut::<8>());
    for (block, out) in blocks.iter().zip(out_blocks) {
        *out = quantise(simd, block).map(|sample| sample as i16);
    }
    rest.iter().zip(out_rest).for_each(|(sample, out)| *out = (*sample).into_sample());
}

#[inline(always)]
fn stereo<S: Simd>(simd: S, left: &[f32], right: &[f32], out: &mut [i16]) {
    let ((lefts, left_rest), (rights, right_rest)) = (left.as_chunks(), right.as_chunks());
    let (out_blocks, out_rest) = out.as_chunks_mut::<2>().0.as_chunks_mut::<8>();
    for ((left, right), out) in lefts.iter().zip(rights).zip(out_blocks) {
        let (left, right) = (quantise(simd, left), quantise(simd, right));
        *out = std::array::from_fn(|i| [left[i] as i16, right[i] as i16]);
    }
    for ((left, right), out) in left_rest.iter().zip(right_rest).zip(out_rest) {
        *out = [*left, *right].map(IntoSample::into_sample);
    }
}

#[inline(always)]
fn quantise<S: Simd>(simd: S, samples: &[f32; 8]) -> [i32; 8] {
    let scaled: i32x8<S> = (f32x8::from_slice(simd, samples) * 32_768.0).to_int_precise();
    scaled.max(i32::from(i16::MIN)).min(i32::from(i16::MAX)).into()
}

#[cfg(test)]
mod test {
    use symphonia::core::audio::{
        AsGenericAudioBufferRef, AudioBuffer, AudioMut, AudioSpec, Channels,
    };

    use super::*;

    #[test]
    fn it_gives_symphonias_samples_for_any_floats() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (channels, frames) in (1..=3).flat_map(|channels| (0..70).map(move |n| (channels, n))) {
            let spec = AudioSpec::new(8000, Channels::Discrete(channels));
            let mut buffer = AudioBuffer::<f32>::new(spec, frames);
            buffer.render_silence(Some(frames));
            for sample in buffer.iter_planes_mut().flatten() {
                let (loud, any) = (rng.f32() * 2.4 - 1.2, f32::from_bits(rng.u32(..)));
                *sample =
                    rng.choice([loud, loud, any, 1.0, -1.0, f32::NAN, f32::INFINITY]).unwrap();
            }
            let decoded = buffer.as_generic_audio_buffer_ref();
            let [mut ours, mut stock] = [(); 2].map(|()| vec![7; decoded.samples_interleaved()]);
            interleave(&decoded, &mut ours);
            decoded.copy_to_slice_interleaved::<i16, _>(&mut stock);
            assert_eq!(ours, stock, "{channels} channels of {frames} frames");
        }
    }
}
