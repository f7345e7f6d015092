//! `retrial serve`.

mod app;
mod dead_letters;

use std::{
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    num::NonZeroUsize,
    path::PathBuf,
};

use retrial_corpus::stored::policy_file::PolicyFile;
use retrial_reports::render::text::inert;
use retrial_server::{PublicUrl, Secrets, ServiceOptions};

use crate::{
    arguments::parse_amount,
    delivery_arguments::{ApiArgs, DeliveryArgs},
    exit::{Exit, Result},
    model_arguments::{BasePolicyArgs, ModelArgs},
};

#[derive(clap::Args)]
#[command(
    subcommand_negates_reqs = true,
    after_help = "Secrets come from RETRIAL_GITHUB_APP_ID, RETRIAL_GITHUB_PRIVATE_KEY, \
                  RETRIAL_WEBHOOK_SECRET and RETRIAL_DASHBOARD_TOKEN."
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// A port on loopback, or an address such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = parse_address)]
    listen: SocketAddr,
    /// The folder for the queue, the recordings and the labels
    #[arg(long, global = true, value_name = "DIR", default_value = ".private/service")]
    data: PathBuf,
    /// Where people reach the service. Checks then link to the dashboard
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// Start no review once the day (UTC) has cost this much
    #[arg(long, value_name = "USD", default_value = "25", value_parser = parse_amount)]
    max_daily_cost_usd: f64,
    /// How many pull requests are reviewed at the same time
    #[arg(long, value_name = "N", default_value = "3")]
    reviews_at_once: NonZeroUsize,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    api: ApiArgs,
    #[command(flatten)]
    model: Option<ModelArgs>,
    #[command(flatten)]
    policy: BasePolicyArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make the GitHub App in your browser, and write its secrets to a file
    Register(app::RegisterArgs),
    /// Check that the App and its installations have the permissions and events that they need
    Check,
    /// List the jobs that were given up on
    DeadLetters,
    /// Queue jobs that were given up on again
    Retry(dead_letters::RetryArgs),
}

pub fn run(args: Args) -> Result {
    let api_url = args.api.url();
    match args.command {
        Some(Command::Register(register)) => app::register(register, api_url),
        Some(Command::Check) => app::check(&retrial_server::app_from_environment(&api_url)?),
        Some(Command::DeadLetters) => dead_letters::list(&args.data),
        Some(Command::Retry(retry)) => dead_letters::retry(&args.data, retry),
        None => serve(args, &api_url),
    }
}

fn serve(args: Args, api_url: &str) -> Result {
    let secrets = Secrets::from_environment(api_url)?;
    let model = args.model.ok_or("name the model with --model and --base-url")?;
    let reviewer = model.setup_with_cache(retrial_server::package_cache(&args.data))?;
    // A mistake in it would otherwise show only in the first review.
    args.policy.policy.as_deref().map(PolicyFile::read).transpose()?;
    let options = ServiceOptions {
        data: args.data,
        secrets,
        reviewer,
        delivery: args.delivery.options(&args.policy),
        reviews_at_once: args.reviews_at_once.get(),
        max_daily_cost_usd: args.max_daily_cost_usd,
        public_url: args.public_url,
        log: |line| drop(writeln!(io::stderr(), "{}", inert(line))),
    };
    keep_no_freed_memory();
    retrial_server::serve(args.listen, options)?;
    Ok(Exit::Success)
}

/// The allocator's defaults suit a command that ends soon. They triple what an idle service holds.
fn keep_no_freed_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

fn parse_address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let address = on_loopback.or_else(|| text.to_socket_addrs().ok()?.next());
    address.ok_or("expected a port, or an address such as 127.0.0.1:8080")
}
