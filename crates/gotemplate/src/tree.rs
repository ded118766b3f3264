//! Readies a parsed template: notes the functions that it calls, and turns methods, which the library lacks, into more.

use std::collections::BTreeSet;

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, PipeNode, TextNode};

use crate::functions;

/// Of operands within operands. Each level takes stack when the template runs.
const MAX_NESTING: usize = 32;

/// What a template's trees hold.
#[derive(Default)]
pub struct Survey {
    pub called: BTreeSet<String>,
    pub is_too_deep: bool,
}

impl Survey {
    pub fn prepare(&mut self, list: &mut ListNode) {
        for node in &mut list.nodes {
            match node {
                Node::List(inner) => self.prepare(inner),
                Node::Action(action) => self.prepare_pipe(&mut action.pipe, 0),
                Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                    self.prepare_pipe(&mut branch.pipe, 0);
                    [&mut branch.body].into_iter().chain(&mut branch.else_body).for_each(|body| self.prepare(body));
                }
                Node::Template(call) => call.pipe.iter_mut().for_each(|pipe| self.prepare_pipe(pipe, 0)),
                Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
            }
        }
        // The output checks the limits, so even a loop or a recursion that prints nothing must come by it.
        list.nodes.insert(0, Node::Text(TextNode { pos: list.pos, text: "".into() }));
    }

    fn prepare_pipe(&mut self, pipe: &mut PipeNode, depth: usize) {
        if depth > MAX_NESTING {
            self.is_too_deep = true;
            return;
        }
        for command in &mut pipe.commands {
            if let Some(call) = command.args.first().and_then(as_call) {
                command.args.splice(..1, call);
            }
            command.args.iter_mut().for_each(|argument| self.prepare_operand(argument, depth));
        }
    }

    fn prepare_operand(&mut self, operand: &mut Expr, depth: usize) {
        if let Some(call) = as_call(operand) {
            let pos = operand.pos();
            let commands = vec![CommandNode { pos, args: call.into() }];
            *operand = Expr::Pipe(pos, PipeNode { pos, decl: Vec::new(), commands, is_assign: false });
        }
        match operand {
            Expr::Identifier(_, name) => _ = self.called.insert(name.to_string()),
            Expr::Pipe(_, pipe) => self.prepare_pipe(pipe, depth + 1),
            Expr::Chain(_, base, _) => self.prepare_operand(base, depth),
            _ => {}
        }
    }
}

/// The function and the receiver of `now.Unix`, `(…).UTC.Format` or `$time.Year`.
fn as_call(operand: &Expr) -> Option<[Expr; 2]> {
    let (Expr::Chain(pos, _, fields) | Expr::Variable(pos, _, fields)) = operand else { return None };
    let (last, rest) = fields.split_last()?;
    let method = format!(".{last}");
    functions::find(&method)?;
    let receiver = match operand {
        Expr::Variable(_, name, _) => Expr::Variable(*pos, name.clone(), rest.to_vec()),
        Expr::Chain(_, base, _) if rest.is_empty() => (**base).clone(),
        Expr::Chain(_, base, _) => Expr::Chain(*pos, base.clone(), rest.to_vec()),
        _ => return None,
    };
    Some([Expr::Identifier(*pos, method.into()), receiver])
}
