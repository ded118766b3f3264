//! Readies a parsed template: notes the functions that it calls, and turns methods, which the library lacks, into more.

use std::collections::BTreeSet;

use gotmpl::parse::{CommandNode, Expr, ListNode, Node, PipeNode, TextNode};

use crate::functions;

pub fn prepare(list: &mut ListNode, called: &mut BTreeSet<String>) {
    for node in &mut list.nodes {
        match node {
            Node::List(inner) => prepare(inner, called),
            Node::Action(action) => prepare_pipe(&mut action.pipe, called),
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                prepare_pipe(&mut branch.pipe, called);
                [&mut branch.body].into_iter().chain(&mut branch.else_body).for_each(|body| prepare(body, called));
            }
            Node::Template(call) => call.pipe.iter_mut().for_each(|pipe| prepare_pipe(pipe, called)),
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    // The output checks the limits, so even a loop or a recursion that prints nothing must come by it.
    list.nodes.insert(0, Node::Text(TextNode { pos: list.pos, text: "".into() }));
}

fn prepare_pipe(pipe: &mut PipeNode, called: &mut BTreeSet<String>) {
    for command in &mut pipe.commands {
        if let Some(call) = command.args.first().and_then(as_call) {
            command.args.splice(..1, call);
        }
        command.args.iter_mut().for_each(|argument| prepare_operand(argument, called));
    }
}

fn prepare_operand(operand: &mut Expr, called: &mut BTreeSet<String>) {
    if let Some(call) = as_call(operand) {
        let pos = operand.pos();
        let commands = vec![CommandNode { pos, args: call.into() }];
        *operand = Expr::Pipe(pos, PipeNode { pos, decl: Vec::new(), commands, is_assign: false });
    }
    match operand {
        Expr::Identifier(_, name) => _ = called.insert(name.to_string()),
        Expr::Pipe(_, pipe) => prepare_pipe(pipe, called),
        Expr::Chain(_, base, _) => prepare_operand(base, called),
        _ => {}
    }
}

/// The function and the receiver of `now.Unix`, `(…).UTC.Format` or `$time.Year`.
fn as_call(operand: &Expr) -> Option<[Expr; 2]> {
    /// Each method nests the tree by a level.
    const LONGEST_CHAIN: usize = 8;
    let (Expr::Chain(pos, _, fields) | Expr::Variable(pos, _, fields)) = operand else { return None };
    let (last, rest) = fields.split_last().filter(|_| fields.len() <= LONGEST_CHAIN)?;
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
