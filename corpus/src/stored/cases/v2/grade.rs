//! Grades, and the sides of a diff.

use retrial_harness::finding;

use crate::stored::conversion::{Stored, stored};

stored! {
    /// The side of a diff that a line is on.
    enum Side for finding::Side {
        /// The old version.
        "LEFT" => Left,
        /// The new version.
        "RIGHT" => Right,
    }

    /// How bad a finding is. The worst sorts first.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Severity for finding::Severity {
        "blocker" => Blocker,
        "high" => High,
        "medium" => Medium,
        "low" => Low,
    }

    /// A finding's priority. The most urgent sorts first.
    enum Priority for finding::Priority {
        "P0" => P0,
        "P1" => P1,
        "P2" => P2,
        "P3" => P3,
    }

    /// A grade given in words. The policy's `severity` table turns it into a priority.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum SeverityWord for finding::SeverityWord {
        "blocker" => Blocker,
        "critical" => Critical,
        "high" => High,
        "major" => Major,
        "medium" => Medium,
        "minor" => Minor,
        "low" => Low,
        "nit" => Nit,
        "trivial" => Trivial,
        /// The reviewer gave no grade.
        "unrated" => Unrated,
    }
}
