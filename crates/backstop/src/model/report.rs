//! What each reduction did.

use crate::terminal::table;
use reduce::{Covering, Reduced};
use remopla::Size;
use serde_json::{Value, json};

pub struct Report<'a> {
    pub before: Size,
    pub after: Size,
    pub reduced: &'a Reduced,
    /// Whether the equalities came from the reachable states.
    pub is_exact: bool,
}

fn size(size: &Size) -> Value {
    json!({"variables": size.variables, "bits": size.bits, "points": size.points, "heads": size.heads()})
}

fn row(name: &str, before: &Size, after: &Size) -> [String; 5] {
    let change =
        |measure: fn(&Size) -> String| format!("{} -> {}", measure(before), measure(after));
    [
        name.to_owned(),
        change(|size| size.variables.to_string()),
        change(|size| size.bits.to_string()),
        change(|size| size.points.to_string()),
        change(Size::heads_roughly),
    ]
}

impl Report<'_> {
    pub fn json(&self, model: Option<&str>) -> String {
        let stage = |it: &reduce::Stage| json!({"name": it.pass.name(), "before": size(&it.before), "after": size(&it.after)});
        let covering = self.reduced.covering;
        let mut object = json!({
            "before": size(&self.before),
            "after": size(&self.after),
            "reductions": Value::from_iter(self.reduced.stages.iter().map(stage)),
            "equalities": covering.map(|_| if self.is_exact { "exact" } else { "analysis" }),
            "covering": covering.map(|it| if it == Covering::Exact { "exact" } else { "greedy" }),
        });
        if let Some(model) = model {
            object["model"] = model.into();
        }
        crate::json::text(object)
    }

    pub fn text(&self) -> String {
        let mut rows =
            vec![["reduction", "variables", "bits", "points", "heads"].map(String::from)];
        rows.extend(
            self.reduced.stages.iter().map(|it| row(it.pass.name(), &it.before, &it.after)),
        );
        rows.push(row("in all", &self.before, &self.after));
        let mut text = table(&rows, 0);
        if let Some(covering) = self.reduced.covering {
            text += match self.is_exact {
                true => "equalities: exact, from the reachable states\n",
                false => "equalities: from the analysis\n",
            };
            text += match covering {
                Covering::Exact => "covering: exact\n",
                Covering::Greedy => "covering: greedy, since the solver reached `--steps`\n",
            };
        }
        text
    }
}
