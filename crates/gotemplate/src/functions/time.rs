//! Times and durations. The library has no type for them, so each is the text that Go prints for it.

use std::sync::Arc;

use gotmpl::{Result, Value};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, Zoned};
use rollweir_duration::parse_go;
use rollweir_expr::go_time::{format, format_duration, named_zone, parse};

use super::{Function, exact, flag, int, text};
use crate::arguments::{Arguments, fault};
use crate::json::map;
use crate::limits;

const PRINTED: &str = "2006-01-02 15:04:05.999999999 -0700";
const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";

pub const FUNCTIONS: &[Function] = &[
    exact("now", 0, |_| printed(&now())),
    exact("date", 2, |it| text(format(&in_zone(&it.0[1], "UTC"), &it.text(0)))),
    exact("dateInZone", 3, |it| text(format(&in_zone(&it.0[1], &it.text(2)), &it.text(0)))),
    exact("htmlDate", 1, |it| text(format(&in_zone(&it.0[0], "UTC"), "2006-01-02"))),
    exact("toDate", 2, |it| read(&it.text(1), &it.text(0))),
    exact("unixEpoch", 1, |it| text(time(it, 0)?.timestamp().as_second().to_string())),
    exact("dateModify", 2, |it| printed(&time(it, 1)?.checked_add(duration(it, 0)?).map_err(fault)?)),
    exact("ago", 1, |it| {
        spanned(now().duration_since(&in_zone(&it.0[0], "UTC")).round(jiff::Unit::Second).map_err(fault)?)
    }),
    exact("duration", 1, |it| spanned(SignedDuration::from_secs(it.int(0)))),
];

pub const METHODS: &[Function] = &[
    exact(".Format", 2, |it| text(format(&time(it, 0)?, &it.text(1)))),
    exact(".UTC", 1, |it| printed(&time(it, 0)?.with_time_zone(TimeZone::UTC))),
    exact(".Unix", 1, |it| int(time(it, 0)?.timestamp().as_second())),
    exact(".UnixMilli", 1, |it| int(time(it, 0)?.timestamp().as_millisecond())),
    exact(".UnixNano", 1, |it| int(time(it, 0)?.timestamp().as_nanosecond() as i64)),
    exact(".Year", 1, |it| int(time(it, 0)?.year())),
    exact(".Month", 1, |it| text(format(&time(it, 0)?, "January"))),
    exact(".Day", 1, |it| int(time(it, 0)?.day())),
    exact(".Weekday", 1, |it| text(format(&time(it, 0)?, "Monday"))),
    exact(".Hour", 1, |it| int(time(it, 0)?.hour())),
    exact(".Minute", 1, |it| int(time(it, 0)?.minute())),
    exact(".Second", 1, |it| int(time(it, 0)?.second())),
    exact(".Before", 2, |it| flag(time(it, 0)? < time(it, 1)?)),
    exact(".After", 2, |it| flag(time(it, 0)? > time(it, 1)?)),
    exact(".Sub", 2, |it| spanned(time(it, 0)?.duration_since(&time(it, 1)?))),
    exact(".Hours", 1, |it| Ok(Value::Float(duration(it, 0)?.as_secs_f64() / 3600.0))),
    exact(".Minutes", 1, |it| Ok(Value::Float(duration(it, 0)?.as_secs_f64() / 60.0))),
    exact(".Seconds", 1, |it| Ok(Value::Float(duration(it, 0)?.as_secs_f64()))),
    exact(".String", 1, |it| text(it.text(0))),
];

/// For `call .time.Now` and `call .time.Parse`.
pub fn time_package() -> Value {
    static PACKAGE: [Function; 2] =
        [exact("Now", 0, |_| printed(&now())), exact("Parse", 1, |it| read(&it.text(0), RFC_3339))];
    map(PACKAGE.iter().map(|it| (it.name, Value::Function(Arc::new(|values| it.call(values))))))
}

fn now() -> Zoned {
    limits::now().to_zoned(TimeZone::UTC)
}

fn printed(time: &Zoned) -> Result<Value> {
    text(format(time, &format!("{PRINTED} MST")))
}

fn spanned(duration: SignedDuration) -> Result<Value> {
    text(format_duration(duration.as_nanos().try_into().map_err(|_| fault("the duration is too long"))?))
}

fn read(text: &str, layout: &str) -> Result<Value> {
    printed(&parse(text, layout, &TimeZone::UTC).ok_or_else(|| fault(format!("it is not a time like {layout}")))?)
}

/// Also takes seconds since 1970, and a time as Kubernetes writes it.
fn time_of(value: &Value) -> Option<Zoned> {
    let Some(text) = value.as_str() else {
        return Some(Timestamp::from_second(value.as_int()?).ok()?.to_zoned(TimeZone::UTC));
    };
    let (text, layout) = text.rsplit_once(' ').map_or((text, RFC_3339), |(without_zone, _)| (without_zone, PRINTED));
    parse(text, layout, &TimeZone::UTC)
}

fn time(arguments: Arguments, index: usize) -> Result<Zoned> {
    time_of(&arguments.0[index]).ok_or_else(|| fault("expected a time"))
}

fn duration(arguments: Arguments, index: usize) -> Result<SignedDuration> {
    parse_go(&arguments.text(index)).map_err(|_| fault("expected a duration such as 1h30m"))
}

/// As in sprig, what is no time counts as now, and what is no zone as UTC.
fn in_zone(value: &Value, zone: &str) -> Zoned {
    time_of(value).unwrap_or_else(now).with_time_zone(named_zone(zone).unwrap_or(TimeZone::UTC))
}
