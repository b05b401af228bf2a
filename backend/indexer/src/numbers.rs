//! Columns of numbers. Arrow's own builders take three times as long over each value.

use std::mem::{replace, take};

use arrow_array::types::{Int64Type, UInt32Type, UInt64Type};
use arrow_array::{ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

pub type Int64Builder = Numbers<Int64Type>;
pub type UInt32Builder = Numbers<UInt32Type>;
pub type UInt64Builder = Numbers<UInt64Type>;

pub struct Numbers<T: ArrowPrimitiveType> {
    values: Vec<T::Native>,
    /// A bit for each value up to the last null, which is cleared for a null.
    present: Vec<u8>,
}

impl<T: ArrowPrimitiveType> Default for Numbers<T> {
    fn default() -> Self {
        Self { values: Vec::new(), present: Vec::new() }
    }
}

impl<T: ArrowPrimitiveType> Numbers<T> {
    #[inline(always)]
    pub fn append_option(&mut self, value: Option<T::Native>) {
        if value.is_none() {
            let at = self.values.len();
            if self.present.len() <= at / 8 {
                self.present.resize(at / 8 + 64, u8::MAX);
            }
            self.present[at / 8] &= !(1 << (at % 8));
        }
        self.values.push(value.unwrap_or_default());
    }

    pub fn finish(&mut self) -> PrimitiveArray<T> {
        let (length, mut present) = (self.values.len(), take(&mut self.present));
        let nulls = (!present.is_empty()).then(|| {
            present.resize(length.div_ceil(8), u8::MAX);
            NullBuffer::new(BooleanBuffer::new(present.into(), 0, length))
        });
        // The next batch is likely to be as long.
        PrimitiveArray::new(replace(&mut self.values, Vec::with_capacity(length)).into(), nulls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_nulls_come_back_batch_after_batch() {
        let (mut random, mut column) = (fastrand::Rng::with_seed(9), UInt32Builder::default());
        for _ in 0..200 {
            let (length, rarity) = (random.usize(..1500), random.u32(1..2000));
            let values: Vec<_> =
                (0..length).map(|_| Some(random.u32(..rarity)).filter(|&it| it > 0)).collect();
            values.iter().for_each(|&value| column.append_option(value));
            assert_eq!(column.finish().iter().collect::<Vec<_>>(), values);
        }
    }
}
