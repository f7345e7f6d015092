//! CSV and TSV files of findings, labels and loops.
