//! Deflate with a preset dictionary. Alone, a route shrinks to a third; against another route, to about a tenth.

use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output, create_comp_flags_from_zip_params};
use miniz_oxide::inflate::decompress_to_vec;

const MAX_SAMPLE_BYTES: usize = 2048;
const LEVEL: i32 = 4;
/// A negative window size asks for a stream without header and checksum.
const RAW_WINDOW_BITS: i32 = -15;
const DEFAULT_STRATEGY: i32 = 0;

/// Each text is compressed as the continuation of one sample, and only the continuation is kept.
pub(super) struct Dictionary {
    sample: Box<[u8]>,
    compressed_sample: Vec<u8>,
}

impl Dictionary {
    pub fn new(sample: &[u8]) -> Self {
        let sample: Box<[u8]> = sample[..sample.len().min(MAX_SAMPLE_BYTES)].into();
        Self { compressed_sample: feed(&mut compressor(), &sample, TDEFLFlush::Sync), sample }
    }

    pub fn compress(&self, text: &[u8]) -> Box<[u8]> {
        let mut compressor = compressor();
        feed(&mut compressor, &self.sample, TDEFLFlush::Sync);
        // A copy of the exact size: shrinking in place would leave a gap behind each.
        feed(&mut compressor, text, TDEFLFlush::Finish).as_slice().into()
    }

    pub fn decompress(&self, compressed: &[u8]) -> Vec<u8> {
        let both = decompress_to_vec(&[&self.compressed_sample, compressed].concat());
        both.expect("it was compressed with this dictionary").split_off(self.sample.len())
    }
}

fn compressor() -> CompressorOxide {
    CompressorOxide::new(create_comp_flags_from_zip_params(LEVEL, RAW_WINDOW_BITS, DEFAULT_STRATEGY))
}

fn feed(compressor: &mut CompressorOxide, text: &[u8], flush: TDEFLFlush) -> Vec<u8> {
    let mut output = Vec::new();
    compress_to_output(compressor, text, flush, |chunk| {
        output.extend_from_slice(chunk);
        true
    });
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(count: u64) -> Vec<u8> {
        (0..count).flat_map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_string().into_bytes()).collect()
    }

    #[test]
    fn texts_of_any_size_come_back_and_similar_ones_are_small() {
        for (sample, text) in [(0, 0), (0, 50), (50, 0), (50, 51), (500, 20_000)] {
            let dictionary = Dictionary::new(&numbers(sample));
            assert!(dictionary.decompress(&dictionary.compress(&numbers(text))) == numbers(text), "{sample} {text}");
        }
        assert!(Dictionary::new(&numbers(50)).compress(&numbers(51)).len() < numbers(51).len() / 10);
    }
}
