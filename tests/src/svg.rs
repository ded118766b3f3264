//! The little of SVG that the plots and the demo's picture share.

pub fn document((width, height): (f64, f64), background: &str, attributes: &str, parts: &[String]) -> String {
    let size = format!(r#"width="{width:.0}" height="{height:.0}""#);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width:.0} {height:.0}\" {attributes}>\n\
         <rect {size} rx=\"8\" fill=\"{background}\"/>\n{}\n</svg>\n",
        parts.join("\n")
    )
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
