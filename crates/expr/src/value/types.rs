//! What is known of a value before evaluation.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Not known until evaluation, like every field of a JSON result.
    Any,
    Nil,
    Bool,
    Int,
    Float,
    Text,
    List(Box<Type>),
    Map,
    Time,
    Duration,
    Zone,
    Named,
}

impl Type {
    /// Lists nest two levels at most, which keeps them small however an expression wraps its lists.
    pub fn list_of(element: Type) -> Self {
        match element {
            Self::List(_) => Self::List(Box::new(Self::List(Box::new(Self::Any)))),
            element => Self::List(Box::new(element)),
        }
    }

    pub fn element(&self) -> Type {
        if let Self::List(element) = self { (**element).clone() } else { Self::Any }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_))
    }

    /// Whether a value of this type can turn out to be of the other.
    pub fn may_be(&self, other: &Type) -> bool {
        *self == Self::Any || self == other || (self.is_list() && other.is_list())
    }

    /// The type of a value that comes from either of two branches.
    pub fn or(self, other: Type) -> Type {
        match (self, other) {
            (Self::Nil, known) | (known, Self::Nil) => known,
            (left, right) if left == right => left,
            (Self::List(_), Self::List(_)) => Self::list_of(Self::Any),
            _ => Self::Any,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Any => "any",
            Self::Nil => "nil",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::Text => "string",
            Self::List(_) => "array",
            Self::Map => "map",
            Self::Time => "time.Time",
            Self::Duration => "time.Duration",
            Self::Zone => "time.Location",
            Self::Named => "month or weekday",
        })
    }
}
