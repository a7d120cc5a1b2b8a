//! How large a model is.

use crate::{Model, Var};
use dashu_int::UBig;
use std::collections::BTreeMap;

/// The measures of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    /// Globals, parameters and locals. An array is one.
    pub variables: usize,
    /// The bits of all of those.
    pub bits: u64,
    /// Program points.
    pub points: usize,
    /// For each number of bits in scope, the points that have it.
    points_by_bits: BTreeMap<u64, usize>,
}

impl Size {
    /// Measures `model`.
    pub fn of(model: &Model) -> Size {
        let bits = |vars: &[Var]| vars.iter().map(|&var| model[var].bits()).sum::<u64>();
        let mut points = vec![0; model.modules.len()];
        for (point, is_present) in model.points.iter().zip(model.present_points()) {
            points[point.frame.index()] += usize::from(is_present);
        }
        let global_bits = bits(&model.globals);
        let mut size = Size {
            variables: model.globals.len(),
            bits: global_bits,
            points: points.iter().sum(),
            points_by_bits: BTreeMap::new(),
        };
        for (module, points) in model.modules.iter().zip(points).filter(|&(_, points)| points > 0) {
            let local_bits = bits(&module.locals);
            size.variables += module.locals.len();
            size.bits += local_bits;
            *size.points_by_bits.entry(global_bits + local_bits).or_default() += points;
        }
        size
    }

    /// The most bits that are in scope at one point.
    pub fn widest_scope(&self) -> u64 {
        self.points_by_bits.keys().next_back().copied().unwrap_or(0)
    }

    /// The sum, over points, of the valuations of the globals and the point's locals, in decimal.
    pub fn heads(&self) -> String {
        let heads = self.points_by_bits.iter();
        heads.map(|(&bits, &points)| UBig::from(points) << bits as usize).sum::<UBig>().to_string()
    }

    /// The heads to two digits, such as `2.0e20`, or in full below a million.
    pub fn heads_roughly(&self) -> String {
        let most = self.widest_scope();
        let share =
            |(&bits, &points): (&u64, &usize)| points as f64 * (-((most - bits) as f64)).exp2();
        let scaled: f64 = self.points_by_bits.iter().map(share).sum();
        let digits = scaled.log10() + most as f64 * 2f64.log10();
        if digits < 6.0 {
            return self.heads();
        }
        match (10f64.powf(digits.fract()) * 10.0).round() / 10.0 {
            10.0.. => format!("1.0e{}", digits.floor() + 1.0),
            lead => format!("{lead:.1}e{}", digits.floor()),
        }
    }
}
