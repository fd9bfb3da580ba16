//! The paths in a record that an expression mentions.

use cel::IdedExpr;
use cel::common::ast::Expr;
use unspool_sdk::Segment;

use super::field::Field;
use super::rewrite::TYPE_NAMES;
use super::tree::parts;
use crate::unmatched::ReadPath;

pub fn of(tree: &IdedExpr) -> Vec<ReadPath> {
    within(tree, &[])
}

fn within(tree: &IdedExpr, bound: &[String]) -> Vec<ReadPath> {
    let field = |tree| Field::named_by(tree, &[], bound);
    let named = match &tree.expr {
        Expr::Ident(name) if TYPE_NAMES.contains(&name.as_str()) => return Vec::new(),
        Expr::Select(select) => field(&select.operand).map(|parent| parent.then(Segment::of_key(&select.field))),
        Expr::Comprehension(each) => {
            let inner = [bound, &[each.iter_var.clone(), each.accu_var.clone()]].concat();
            return [within(&each.iter_range, bound), within(&each.loop_step, &inner)].concat();
        }
        _ => field(tree),
    };
    named.map_or_else(
        || parts(tree).into_iter().flat_map(|part| within(part, bound)).collect(),
        |field| vec![field.read()],
    )
}
