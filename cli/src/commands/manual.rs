//! `retrial manual`.

/// One page, with a section for the options of each command.
pub fn write(command: &clap::Command, out: &mut dyn std::io::Write) -> std::io::Result<()> {
    clap_mangen::Man::new(command.clone()).render(out)?;
    let mut pending: Vec<_> =
        command.get_subcommands().map(|sub| ("retrial".to_owned(), sub)).collect();
    pending.reverse();
    while let Some((parent, sub)) = pending.pop() {
        let name = format!("{parent} {}", sub.get_name());
        let mut options = Vec::new();
        clap_mangen::Man::new(sub.clone()).render_options_section(&mut options)?;
        let options = String::from_utf8_lossy(&options).replace(".SH ", ".SS ");
        writeln!(
            out,
            ".SH \"{}\"\n{}\n{options}",
            name.to_uppercase(),
            sub.get_about().unwrap_or_default()
        )?;
        let inner: Vec<_> = sub.get_subcommands().map(|inner| (name.clone(), inner)).collect();
        pending.extend(inner.into_iter().rev());
    }
    Ok(())
}
