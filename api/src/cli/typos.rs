//! Finds the names that a mistyped one may stand for.

use strsim::osa_distance;

/// Those with the fewest slips, if that is at most one in four letters. Case, folders and extension may be left out.
pub(super) fn nearest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let given = given.to_lowercase().replace('\\', "/");
    let (mut least, mut found) = ((given.chars().count() / 4).clamp(1, 4), Vec::new());
    for name in names {
        let lower = name.to_lowercase();
        let near = spellings(&lower).filter(|it| it.chars().count().abs_diff(given.chars().count()) <= least);
        let Some(slips) = near.map(|it| osa_distance(it, &given)).min().filter(|slips| *slips <= least) else {
            continue;
        };
        if slips < least {
            (least, found) = (slips, Vec::new());
        }
        found.push(name);
    }
    found.dedup();
    found
}

/// Each end of a name that starts after a separator, with and without an extension.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let starts = [0].into_iter().chain(name.match_indices(['/', '#', '.']).map(|(at, _)| at + 1));
    starts.map(|start| &name[start..]).flat_map(|end| [end, end.rsplit_once('.').map_or(end, |(stem, _)| stem)])
}

#[cfg(test)]
mod tests {
    use super::nearest;

    const NAMES: [&str; 4] = ["dw/load_orders_eu.sql", "dw/load_orders_us.sql", "all.xml#m_Pay", "dw.dim_kündig"];

    #[test]
    fn the_names_with_the_fewest_slips_are_suggested() {
        assert_eq!(nearest("load_order_eu.sql", NAMES), NAMES[..1]);
        assert_eq!(nearest("DW\\Laod_Orders_US", NAMES), NAMES[1..2]);
        assert_eq!(nearest("load_orders_xx", NAMES), NAMES[..2]);
        assert_eq!(nearest("m_pya", NAMES), NAMES[2..3]);
        assert_eq!(nearest("dim_kundig", NAMES), NAMES[3..]);
    }

    #[test]
    fn a_name_like_none_has_no_suggestion() {
        assert_eq!(nearest("customers", NAMES), [""; 0]);
    }
}
