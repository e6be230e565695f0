// The row kernel: what transform $link has left of a bin in the tile. The last two are constants:
// so many slots after the current one, and so many bins on.

$Kept kept_at$link(int bin, int slots, int bins) {
#if $real && $inverse
  bin += bins;
  Point pair = tile[at(current_slot, bin >> 1) + slots * PITCH];
  return (bin & 1) == 0 ? pair.x : pair.y;
#elif $keeps_point
  return tile[at(current_slot, bin) + (slots * PITCH + bins)];
#else
  return tile[at(current_slot, bin) + (slots * PITCH + bins)].x;
#endif
}
