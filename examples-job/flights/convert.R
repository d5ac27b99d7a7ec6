# Turns the first months of the CC0 R package nycflights13 1.0.2 into time-ordered, header-less CSV streams (UTC).
# Usage: Rscript convert.R FOLDER MONTHS
library(nycflights13)
out <- commandArgs(TRUE)[1]
months <- as.integer(commandArgs(TRUE)[2])
utc <- function(s) format(as.POSIXct(s, origin = "1970-01-01", tz = "UTC"), "%Y-%m-%d %H:%M:%S")
put <- function(d, name) {
  con <- if (endsWith(name, ".gz")) gzfile(file.path(out, name), "w", compression = 9) else file(file.path(out, name), "w")
  write.table(d, con, sep = ",", quote = FALSE, na = "", row.names = FALSE, col.names = FALSE)
  close(con); cat(name, nrow(d), paste(names(d), collapse = ","), "\n")
}
options(scipen = 99)
f <- subset(as.data.frame(flights), month <= months)
f$sched <- as.numeric(f$time_hour) + 60 * f$minute
f <- f[order(f$sched, f$origin, f$carrier, f$flight), ]
f$flight_id <- seq_len(nrow(f))                       # surrogate key, in schedule order
f$dep <- f$sched + 60 * f$dep_delay
# The timetable's arrival clock is local to the destination: take its first occurrence after the planned departure.
zone <- airports$tzone[match(f$dest, airports$faa)]
zone[f$dest %in% c("BQN", "PSE", "SJU", "STT")] <- "America/Puerto_Rico"
day <- as.Date(sprintf("%d-%02d-%02d", f$year, f$month, f$day))
clock <- sprintf("%02d:%02d", (f$sched_arr_time %/% 100) %% 24, f$sched_arr_time %% 100)
f$sarr <- NA_real_
for (z in unique(zone)) {
  i <- which(zone == z)
  at <- function(k) as.numeric(as.POSIXct(paste(day[i] + k, clock[i]), format = "%Y-%m-%d %H:%M", tz = z))
  same <- at(0); f$sarr[i] <- ifelse(!is.na(same) & same > f$sched[i], same, at(1))
}
f$arr <- f$sarr + 60 * f$arr_delay
d <- f[!is.na(f$dep), ]; d <- d[order(d$dep, d$flight_id), ]
put(with(d, data.frame(dep_ts = utc(dep), flight_id, sched_hour = utc(as.numeric(time_hour)), carrier, flight_no = flight,
                       tailnum, origin, dest, dep_delay, distance)), "departures.csv.gz")
a <- f[!is.na(f$arr), ]; a <- a[order(a$arr, a$flight_id), ]
put(with(a, data.frame(arr_ts = utc(arr), flight_id, tailnum, dest, arr_delay, air_time)), "arrivals.csv.gz")
x <- f[is.na(f$dep), ]
put(with(x, data.frame(sched_ts = utc(sched), flight_id, carrier, tailnum, origin, dest)), "cancellations.csv")
w <- subset(as.data.frame(weather), month <= months); w <- w[order(w$time_hour, w$origin), ]
put(with(w, data.frame(obs_ts = utc(as.numeric(time_hour)), origin, temp_f = round(temp, 2), wind_mph = round(wind_speed, 2),
                       precip_in = round(precip, 2), visib_mi = round(visib, 2))), "weather.csv.gz")
p <- as.data.frame(planes)
put(with(p, data.frame(tailnum, built = year, manufacturer = gsub(",", " ", manufacturer), seats)), "planes.csv")
