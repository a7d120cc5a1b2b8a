//! The macros that every template has: the target's limits, and a few characters.

use crate::{Config, Type};
use rustc_hash::FxHashMap;

/// The value of each, by its name without `$`.
pub(super) type Predefined = FxHashMap<Vec<u8>, String>;

pub(super) fn predefined(config: &Config) -> Predefined {
    let mut table = Predefined::default();
    let mut define = |name: &str, value: String| _ = table.insert(name.as_bytes().to_vec(), value);
    for (name, value) in [("DOLLAR", "$"), ("AT", "@"), ("EMPTY", "")] {
        define(name, value.to_owned());
    }
    for (&kind, &bits) in &config.sizes {
        let name = kind.name().to_uppercase().replace(' ', "");
        let (unsigned, suffix) = match kind {
            Type::Pointer => continue,
            Type::Char | Type::Short | Type::Double => ("", ""),
            Type::Int => ("U", ""),
            Type::Long | Type::LongDouble => ("U", "L"),
            Type::LongLong => ("U", "LL"),
            Type::Float => ("", "F"),
        };
        if matches!(kind, Type::Float | Type::Double | Type::LongDouble) {
            if let Some((least, most)) = floating_limits(bits) {
                define(&format!("{name}MIN"), format!("{least}{suffix}"));
                define(&format!("{name}MAX"), format!("{most}{suffix}"));
            }
            continue;
        }
        let most = u128::MAX >> (128 - bits.clamp(1, 128));
        let least = most / 2 + u128::from(!config.ones_complement);
        define(&format!("{name}MAX"), format!("{}{suffix}", most / 2));
        define(&format!("{name}MIN"), format!("-{least}{suffix}"));
        define(&format!("U{name}MAX"), format!("{most}{unsigned}{suffix}"));
        define(&format!("U{name}MIN"), format!("0{unsigned}{suffix}"));
    }
    let pointer = config.sizes.get(&Type::Pointer);
    let is_as_wide = |kind: &Type| pointer.is_some() && config.sizes.get(kind) == pointer;
    let integers = [Type::Long, Type::Int, Type::LongLong, Type::Short, Type::Char];
    if let Some(kind) = integers.into_iter().find(is_as_wide) {
        define("INTPTR", kind.name().to_owned());
    }
    table
}

/// The least normal number and the greatest number of IEEE 754's formats. Past 64 bits they are
/// the x87's, which binary128 holds too.
fn floating_limits(bits: u32) -> Option<(&'static str, &'static str)> {
    match bits {
        32 => Some(("1.17549435e-38", "3.40282347e+38")),
        64 => Some(("2.2250738585072014e-308", "1.7976931348623157e+308")),
        80.. => Some(("3.36210314311209350626e-4932", "1.18973149535723176502e+4932")),
        _ => None,
    }
}
