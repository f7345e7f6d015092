//! The policies that no other beats on every count.

use itertools::Itertools;

/// For each row of costs, whether no other row is at most as high in all and lower in one.
pub(super) fn front<const N: usize>(costs: &[[i64; N]]) -> Vec<bool> {
    // A row can only be beaten by one that sorts before it, and then also by one on the front.
    let mut front: Vec<&[i64; N]> = Vec::new();
    for row in costs.iter().sorted_unstable().dedup() {
        if !front.iter().rev().any(|other| other.iter().zip(row).all(|(a, b)| a <= b)) {
            front.push(row);
        }
    }
    costs.iter().map(|row| front.binary_search(&row).is_ok()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ties_share_the_front_and_a_worse_row_is_off_it() {
        assert_eq!(super::front(&[[1, 3], [2, 2], [2, 3], [1, 3]]), [true, true, false, true]);
    }
}
