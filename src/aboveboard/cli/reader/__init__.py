import typer

from aboveboard.cli.reader import bands, evaluate, labels, packs, review, train, train_watch

app = typer.Typer(no_args_is_help=True, help="Train, test and review the readers of text.")

app.command()(packs.packs)
app.command()(train.train)
app.command()(train_watch.train_watch)
app.command()(train.calibrate)
app.command()(evaluate.evaluate)
app.command()(labels.agreement)
app.command()(labels.teach)
app.command()(bands.bands)
app.command()(review.queue)
app.command()(review.review)
app.command()(review.export_labels)
