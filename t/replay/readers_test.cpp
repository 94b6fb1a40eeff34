#include <fmt/core.h>

#include "io/csv.hpp"
#include "t/replay/replaying.hpp"
#include "t/support/refusal.hpp"

namespace rq::test {
namespace {

/// Each job as "NAME SUBMIT+RUN/ESTIMATE" and what it asks for; then what was left out or warned
/// of.
std::string reading_of(const std::string& text, const TraceOptions& options = {}) {
  std::string out;
  const std::string error = refusal([&] {
    const Trace trace = trace_of(text, options);
    for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
      const TraceJob& job = trace.jobs[i];
      const JobDemand& demand = trace.demand(i);
      out += fmt::format("{} {}+{}/{} {}m", trace.name(i), job.submit, job.run, job.estimate,
                         demand.millicores);
      if (demand.nodes > 0) out += fmt::format(" {}n", demand.nodes);
      if (demand.memory_mib > 0) out += fmt::format(" {}MiB", demand.memory_mib);
      if (demand.milligpus > 0) out += fmt::format(" {}mg{}", demand.milligpus, demand.gpu_models);
      if (demand.has_whole_nodes) out += " whole";
      if (!demand.features.empty()) out += " [" + demand.features + "]";
      if (job.queue > 0) out += " @" + trace.queues[job.queue];
      out += job.timed_out ? " cut; " : "; ";
    }
    for (const Trace::LeftOut& rows : trace.left_out) {
      out += fmt::format("{} from line {}: {}; ", rows.rows, rows.first_line, rows.reason);
    }
    for (const auto* const remarks : {&trace.counted, &trace.ignored}) {
      for (const Remark& one : *remarks) out += fmt::format("{} {}; ", one.jobs, one.text);
    }
    for (const std::string& warning : trace.warnings) out += warning + "; ";
  });
  return error.empty() ? out.substr(0, out.size() - 2) : error;
}

void expect_readings(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [text, expected] : cases) EXPECT_EQ(reading_of(text), expected) << text;
}

std::string swf_job(int id, int submit, int run, int allocated, int requested, int estimate,
                    int queue = -1) {
  return fmt::format("{} {} -1 {} {} 1.5 -1 {} {} -1 1 1 1 -1 {} -1 -1 -1\n", id, submit, run,
                     allocated, requested, estimate, queue);
}

TEST(Swf, FollowsTheRulesOfThePublishedResults) {
  const std::string header = "; MaxProcs: 8\n\n";
  const std::string good = swf_job(1, 0, 10, 2, 2, 20);
  expect_readings({
      {header + good, "1 0+10/20 2000m"},
      {header + swf_job(1, 0, 10, 4, 2, 20),
       "1 0+10/20 2000m; 1 allocated processors that differ from those requested"},
      {header + swf_job(1, 5, 10, 4, -1, -1, 2), "1 5+10/10 4000m @2"},
      {header + swf_job(1, 0, 30, 1, 1, 20), "1 0+20/20 1000m cut"},
      {swf_job(3, 9, 1, 1, 1, 1) + swf_job(2, 0, 1, 1, 1, 1) + good,
       "2 0+1/1 1000m; 1 0+10/20 2000m; 3 9+1/1 1000m"},
      {header + good + swf_job(2, -1, 5, 1, 1, 5) + swf_job(3, 0, 0, 1, 1, 5) +
           swf_job(4, 0, -1, 1, 1, 5) + swf_job(5, 0, 5, -1, -1, 5) + swf_job(6, 0, 5, 9, 9, 5),
       "1 0+10/20 2000m; 1 from line 4: no submit time; 2 from line 5: no run time; "
       "1 from line 7: no size; 1 from line 8: more processors than MaxProcs"},
      {header + good + "2 0 -1 10\n", "t:4: an SWF job has 18 fields, not 4"},
      {header + good + "2 x" + good.substr(3), "t:4: field 2 must be a number, not 'x'"},
      {"; MaxProcs: many\n" + good, "t:1: MaxProcs must be a whole number up to 1000000000"},
      {"; MaxProcs: 9223372036854775807\n" + good,
       "t:1: MaxProcs must be a whole number up to 1000000000"},
      {header, "t: there is no job to replay"},
  });
  EXPECT_EQ(trace_of(header + good).machine_cores, 8);
  EXPECT_EQ(reading_of(header + swf_job(6, 0, 5, 9, 9, 5), {.keep_oversized = true}),
            "6 0+5/5 9000m");
}

TEST(Timestamp, HasManySpellings) {
  constexpr Time kMarchFirst = 1'709'251'200;
  const std::pair<std::string_view, Time> cases[] = {
      {"2024-03-01", 0},
      {"2024/3/1", 0},
      {"2024-03-01T08", 28'800},
      {"2024/03/01 8:05", 29'100},
      {"2024-03-01T08:05:09.999999999999", 29'109},
      {"2024-03-01 08:05:09 UTC", 29'109},
      {"2024-03-01T08:05:09.5Z", 29'109},
      {"2024-02-29T23:59:60", 0},
      {"2024-03-01T00:00-5", 18'000},
      {"2024-03-01T00:00:00 +0530", -19'800},
      {"2024-03-01T00:00:00+5:30", -19'800},
      {"2024-03-01T00:00:00-00:30", 1'800},
  };
  for (const auto& [text, seconds] : cases) {
    EXPECT_EQ(parse_timestamp(text), kMarchFirst + seconds) << text;
  }
  for (const std::string_view text : {"",
                                      "1709251200",
                                      "01/03/2024",
                                      "2023-02-29",
                                      "2024-13-01",
                                      "1899-12-31",
                                      "2024-03-011",
                                      "2024-03-01T",
                                      "2024-03-01T08.5",
                                      "2024-03-01 24:00",
                                      "2024-03-01 08:60",
                                      "2024-03-01 08:05:61",
                                      "2024-03-01 08:05:0912",
                                      "2024-03-01 08:05:09 12",
                                      "2024-03-01 08:05 PM",
                                      "2024-03-01 08:05+15",
                                      "2024-03-01 08:05+01:00x",
                                      "2024-03-01T08:05:",
                                      "2024-03-01T08:05::9",
                                      "2024-03-01T:05:09",
                                      "2024-03-01T08-m",
                                      "2024-03-01T08-1m00"}) {
    EXPECT_EQ(parse_timestamp(text), std::nullopt) << text;
  }
}

TEST(JobTable, IsReadAsSpreadsheetsSaveIt) {
  for (const std::string text : {
           "name,submit,run,cores\na,0,1200,1.5\n",
           "\xef\xbb\xbfname,submit,run,cores\r\na,0,1200,1.5\r\n",
           "name;submit;run;cores\na;0;1.200;1,5",
           "sep=;\nname;submit;run;cores\na;0;1\u00a0200;1,5\n;;;\n",
           "Jobs of March\n\nName\tSubmit Time\tRun Time\tCPUs\na\t0\t00:20:00\t1.5\n",
           "\"name\",\"submit\",\"run\",\"cores\",\n\"a\",\"0\",\"1,200\",\"1.5\",\n",
           "cores , run , submit , name\n1.5 , 1.2E3 , 2024-03-01 14:30 , a\n",
       }) {
    EXPECT_EQ(reading_of(text), "a 0+1200/1200 1500m") << text;
  }
}

TEST(JobTable, HasOptionalColumns) {
  expect_readings({
      {"submit,run\n0,5\n3,6\n", "1 0+5/5 1000m; 2 3+6/6 1000m"},
      {"submit,run,nodes,memory,gpus,gpu_models,queue\n0,5,2,1.5 GiB,4,A|B,q\n",
       "1 0+5/5 2000m 2n 1536MiB 4000mgA|B @q"},
      {"submit,run,memory_gib,gpus\n0,5,2,0.25\n", "1 0+5/5 1000m 2048MiB 250mg"},
      {"submit,cpu_demand,cpu_seconds\n0,4,12\n", "1 0+3/3 4000m"},
      {"submit,cpus,cpu_demand,cpu_seconds\n0,2,4,12\n", "1 0+6/6 2000m"},
      {"submit,run\n2024-03-01T00:00:00Z,5\n2024-03-01T01:00:30+01:00,5\n",
       "1 0+5/5 1000m; 2 30+5/5 1000m"},
      {"name,submit,run\n\"a,\"\"b\"\"\nc\",0,5\nd,0,\n",
       "a,\"b\"\nc 0+5/5 1000m; 1 from line 4: no run time"},
      {"name,submit,run\n5\" \"disk\",0, \"5\" \u00a0\n", "5\" \"disk\" 0+5/5 1000m"},
      {"name\tsubmit\tqueue\trun\n\t0\t\t\"5\"", "1 0+5/5 1000m"},
      {"name,submit,run\ntotal,0,5\nb,1,5\nTotal,1,10\n",
       "total 0+5/5 1000m; b 1+5/5 1000m; 1 from line 4: a row of totals"},
      {"submit,run\n0,0\n", "1 0+1/1 1000m; 1 ran for under a second, as one second"},
      {"submit,run\n0,0.2\n",
       "1 0+1/1 1000m; t:2: times with decimals are rounded up to whole seconds"},
  });
  EXPECT_TRUE(has(reading_of("submit,run,coers\n0,5,2\n"), "t:1: the column 'coers' is not used"));
}

TEST(JobTable, IsRefusedWithLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "t: the file is empty"},
      {"hello\n", "t:1: not a trace"},
      {"run,cores\n5,1\n", "t:1: there is no column 'submit'"},
      {"submit,cores\n5,1\n", "t:1: there is no column 'run'"},
      {"submit,run,run\n0,1,2\n", "t:1: two columns are named 'run'"},
      {"submit,run\n0,5\n1,soon\n", "t:3: 'run' must be a number, not 'soon'"},
      {"submit,run\n0,-5\n", "t:2: 'run' must be 0 or a positive number"},
      {"submit,run\n0,1:30\n", "t:2: 'run' must be seconds or [D-]HH:MM:SS"},
      {"submit;run\n0;1.800\n", "t:2: '1.800' in 'run' could have decimals or thousands"},
      {"submit,run\n01/02/2024,5\n", "t:2: 'submit' must be seconds or a date"},
      {"submit,run\n0,5\n2024-01-02,5\n", "t:3: 'submit' must be seconds, as above"},
      {"submit,run\n0,5,7\n", "t:2: the row has 3 cells, but the header has 2"},
      {"submit,run\n0,\"5\n", "t:2: a quote is never closed"},
      {"name,submit,run\n\"a\nb\",0,5\n\"c\"d,0,5\n\"e\",0,5\n", "t:4: text follows a cell's"},
      {"submit,run\n0,1e12\n", "t:2: a time is over 100 years"},
      {"submit,run,gpus\n0,5,1.5\n", "t:2: 'gpus' must be a share of one gpu or a whole number"},
      {"submit,run,memory\n0,5,lots\n", "t:2: 'memory' must be an amount"},
      {"sn,cpu_milli,memory_mib,gpu\nn,1,1,0\n", "t:1: this is a list of nodes"},
  };
  for (const auto& [text, cause] : cases) EXPECT_TRUE(has(reading_of(text), cause));
}

TEST(Sacct, MapsColumnsByNameAndCountsWhatItLeavesOut) {
  const std::string at = "2024-03-01T08:00:00";
  const std::string later = "2024-03-01T08:01:00";
  const auto rows = [&](std::string_view pattern) {
    return fmt::format(fmt::runtime(pattern), at, later);
  };
  expect_readings({
      {rows("JobID|Submit|Elapsed|Timelimit|ReqTRES|Partition\n"
            "7_1|{0}|1-00:00:01|2-00:00:00|cpu=4,gres/gpu:a100=2,mem=2G,node=2|gpu\n"
            "7_1.batch|{0}|00:00:09|||\n"
            "8+1|{1}|00:00:09|UNLIMITED|cpu=1|\n"),
       "7_1 0+86401/172800 4000m 2n 2048MiB 2000mga100 @gpu; 8+1 60+9/9 1000m; "
       "1 from line 3: a step of a job; 1 that a heterogeneous job's parts start together"},
      {rows("NCPUS|NNodes|ReqMem|TimelimitRaw|ElapsedRaw|Submit|JobIDRaw|\n"
            "4|2|100Mc|2|30|{0}|1|\n4|2|1Gn|2|130|{0}|2|\n"),
       "1 0+30/120 4000m 2n 400MiB; 2 0+120/120 4000m 2n 2048MiB cut"},
      {rows("JobID|Submit|Start|End|NCPUS\n1|{0}|{0}|{1}|1\n1|{0}|{0}|{1}|1\n"
            "2|{0}|None|{1}|1\n3|{0}|{0}|Unknown|1\n4|{0}|1\n"),
       "1 0+60/60 1000m; 3 0+60/60 1000m; 1 from line 3: listed twice; "
       "1 from line 4: never started; 1 from line 6: wrong number of fields; "
       "1 still running when the file was made, with the time until then"},
      {rows("JobID|JobName|Submit|SubmitLine|Elapsed|NCPUS\n"
            "1|a|\"b|{0}|ls | wc|00:00:05|2\n2|c|{1}|sh -c 'x\ny | z\n'|00:00:06|3\n"),
       "1 0+5/5 2000m; 2 60+6/6 3000m"},
      {"JobID|Submit|Elapsed|NCPUS\n1|Mar 1 08:00|00:00:05|1\n",
       "t:2: Submit must be a time such as 2021-10-05T11:26:12 (unset SLURM_TIME_FORMAT), not "
       "'Mar 1 08:00'"},
      {"JobID|Submit|Elapsed|NCPUS|Timelimit|TotalCPU\n1|0|00:00:05|1|Partition_Limit|INVALID\n",
       "1 0+5/5 1000m"},
      {"JobID|Submit|Elapsed|NCPUS|Timelimit\n1|0|00:00:05|1|2h\n",
       "t:2: Timelimit must be a duration such as 1-02:30:00, not '2h'"},
      {"JobID|Submit|Elapsed|NCPUS|TimelimitRaw\n1|0|00:00:05|1|2h\n",
       "t:2: TimelimitRaw must be a number of minutes, not '2h'"},
      {"JobID|Submit|Elapsed|NCPUS|TotalCPU\n1|0|00:00:05|1|2h\n",
       "t:2: TotalCPU must be a duration such as 1-02:30:00, not '2h'"},
      {"JobID|Elapsed|NCPUS\n1|00:00:05|1\n", "t:1: there is no column 'Submit'"},
  });
  const std::string headless = rows("1|{0}|00:00:05|2\n");
  EXPECT_TRUE(has(reading_of(headless), "t:1: this looks like sacct output without a header"));
  EXPECT_EQ(reading_of(headless, {.columns = "JobID,Submit,Elapsed,NCPUS"}), "1 0+5/5 2000m");
}

TEST(Sacct, TakesWhatAJobWasGiven) {
  const auto job = [](const std::string& columns, const std::string& cells) {
    return fmt::format("JobID|Submit|ElapsedRaw|{}\n1|0|5|{}\n", columns, cells);
  };
  expect_readings({
      {job("ReqCPUS|NCPUS|ReqMem", "1|8|100Mc"), "1 0+5/5 8000m 800MiB"},
      {job("ReqTRES|AllocTRES", "cpu=1,mem=1G,node=1|cpu=16,mem=2G,node=2"),
       "1 0+5/5 16000m 2n 2048MiB"},
      {job("NCPUS|ReqNodes|NodeList", "6|1|n[1-2],m7"), "1 0+5/5 6000m 3n"},
      {job("NCPUS|ReqMem", "1|0n"),
       "1 0+5/5 1000m whole; 1 asked for all of each node's memory, taken as whole nodes"},
      {job("ReqMem|AllocTRES", "0n|cpu=1"), "1 0+5/5 1000m"},
      {job("AllocTRES", "cpu=1,gres/gpu:a=1,gres/gpu:b=2,gres/gpu=3"),
       "1 0+5/5 1000m 3000mga|b; 1 how many gpus are of each type; any of the types will do"},
      {job("NCPUS|NNodes|ReqGRES", "2|2|gpu:k80:4"), "1 0+5/5 2000m 2n 4000mgk80"},
      {job("NCPUS|NNodes|ReqGRES", "2|2|PER_NODE:gpu:4"), "1 0+5/5 2000m 2n 8000mg"},
      {job("NCPUS|ReqGRES|AllocGRES", "1|gpu|7696487:2"), "1 0+5/5 1000m 2000mg"},
      {job("NCPUS|ReqGRES", "1|NONE"), "1 0+5/5 1000m"},
      {job("NCPUS|ReqGRES", "1|fpga:1"),
       "1 0+5/5 1000m; 1 licences, burst buffers and generic resources other than gpus"},
      {job("Constraints|NCPUS", "a|b&c|1"), "1 0+5/5 1000m [a&c|b&c]"},
      {job("Constraints|NCPUS", "a,(b|c)|1"), "1 0+5/5 1000m [a&b|a&c]"},
      {job("Constraints|NCPUS", "[a*2&b*1]|1"),
       "1 0+5/5 1000m [a|b]; 1 counts of nodes in constraints; any of the features will do"},
      {job("Constraints|NCPUS", "((a|1"), "1 0+5/5 1000m; 1 constraints that could not be read"},
  });
  EXPECT_TRUE(has(reading_of(job("NCPUS|JobName|Constraints", "1|a|b|c")),
                  "t:2: 1 rows have a '|' that may belong"));
}

TEST(Sacct, CountsEveryRunThatHeldResources) {
  const std::string header = "JobID|Submit|Start|End|State|NCPUS\n";
  expect_readings({
      {header + "1|10|10|10|FAILED|1\n2|10|20|20|CANCELLED by 7|1\n3_[1-9]|10|20|20|CANCELLED|1\n",
       "1 0+1/1 1000m; 2 from line 3: never started; 1 ran for under a second, as one second"},
      {header + "1|10|10|Unknown|RUNNING|1\n1|10|10|50|COMPLETED|1\n",
       "1 0+40/40 1000m; 1 from line 2: listed twice"},
      {header + "1|10|10|20|NODE_FAIL|1\n1|10|30|50|COMPLETED|1\n",
       "1 0+10/10 1000m; 1 0+20/20 1000m"},
      {"JobID|Submit|ElapsedRaw|NCPUS|QOS|Reservation\n1|0|5|1|a|\n2|0|5|1|a|r\n3|0|5|1|b|\n",
       "1 0+5/5 1000m; 2 0+5/5 1000m; 3 0+5/5 1000m; 1 the reservations that they ran in; "
       "1 a QOS other than the commonest, with its priority and limits"},
  });
}

TEST(Sacct, ReadsJsonOldAndNew) {
  const std::string rest = R"("user": "ann", "account": "a", "partition": "p", "constraints": "x",
      "tres": {"allocated": [{"type": "cpu", "name": null, "count": 4}, {"type": "mem", "count": 64},
               {"type": "gres", "name": "gpu:t4", "count": 1}, {"type": "node", "name": "", "count": 1}]})";
  const std::string times =
      R"("submission": 100, "eligible": 100, "start": 130, "end": 139, "elapsed": 9)";
  for (
      const std::string& own :
      {R"("array": {"job_id": 7, "task_id": 2}, "state": {"current": "COMPLETED"}, "time": {"limit": 2, )" +
           times,
       R"("array": {"job_id": 7, "task_id": {"set": true, "infinite": false, "number": 2}},
           "state": {"current": ["COMPLETED"]},
           "time": {"limit": {"set": true, "infinite": false, "number": 2}, )" +
           times}) {
    const std::string json = fmt::format(R"({{"jobs": [{{"job_id": 9, {}}}, {}}}]}})", own, rest);
    EXPECT_EQ(reading_of(json), "7_2 0+9/120 4000m 1n 64MiB 1000mgt4 [x] @p");
    const Trace trace = trace_of(json);
    EXPECT_EQ(trace.jobs[0].recorded_start, 30);
    EXPECT_EQ(trace.users[trace.jobs[0].user] + trace.accounts[trace.jobs[0].account], "anna");
  }
  EXPECT_TRUE(has(reading_of(R"({"nodes": []})"), "t:1: not a trace"));
  EXPECT_TRUE(has(reading_of("{\"jobs\": [\n{\"job_id\": 1}]}"), "t:2: "));
}

TEST(Swf, JoinsPartialRunsOrLeavesThemToTheirSummary) {
  const auto line = [](int id, int submit, int run, int status) {
    return fmt::format("{} {} 0 {} 1 -1 -1 1 -1 -1 {} 1 1 -1 -1 -1 -1 -1\n", id, submit, run,
                       status);
  };
  EXPECT_EQ(reading_of(line(1, 0, 30, 1) + line(1, 0, 10, 2) + line(2, 5, 4, 2) +
                       line(1, -1, 20, 3) + line(2, -1, 3, 4)),
            "1 0+30/30 1000m; 2 5+7/7 1000m; 2 from line 2: a partial run of a job that has a line "
            "of its own; "
            "1 listed only in partial runs, as one run of their sum");
}

TEST(Swf, IsReadAsSpreadsheetsSaveIt) {
  for (const char separator : {'\t', ',', ';'}) {
    std::string job = swf_job(1, 0, 10, 2, 2, 20);
    if (separator != ',') job[job.find('.')] = ',';
    std::ranges::replace(job, ' ', separator);
    const std::string blanks(17, separator);
    const std::string text = fmt::format("\"; MaxProcs: 8\"{0}\r\n{0}\r\n{1}", blanks, job);
    EXPECT_EQ(reading_of(text), "1 0+10/20 2000m") << text;
    EXPECT_EQ(trace_of(text).machine_cores, 8);
  }
}

TEST(Spreadsheets, DoNotPassOffStepsOrDayNumbers) {
  EXPECT_EQ(reading_of("JobID,User,Submit,ElapsedRaw,NCPUS\n12,ann,0,9,1\n12,,3,5,1\n"),
            "12 0+9/9 1000m; 1 from line 3: a step of a job");
  EXPECT_TRUE(
      has(reading_of("submit,run\n45352.33,5\n45364.5,5\n"), "a spreadsheet's day numbers"));
  EXPECT_FALSE(has(reading_of("submit,run\n0,5\n45364.5,5\n"), "day numbers"));
}

TEST(JobTable, TakesItsDecimalMarkFromNumbersAlone) {
  for (const std::string text : {"7.1", "7,1"}) {
    EXPECT_TRUE(has(reading_of(fmt::format("name\tsubmit\trun\tqueue\n{0}\t0\t1,500\t{0}\n", text)),
                    "could have decimals or thousands"));
  }
}

TEST(Sacct, HasQuotedFieldsOnlyIfItsFirstLineHas) {
  const std::string row = R"("1"|"a|""b"|"2024-03-01T08:00:00"|"00:00:05"|"cpu=2,node=1")";
  const std::string header = R"("JobID"|"JobName"|"Submit"|"Elapsed"|"ReqTRES")";
  const std::string job = "1 0+5/5 2000m 1n";
  EXPECT_EQ(reading_of("March\n" + header + "\n" + row), job);
  EXPECT_EQ(reading_of(row, {.columns = "JobID,JobName,Submit,Elapsed,ReqTRES"}), job);
  EXPECT_EQ(reading_of("\"a\" b|1|0|00:00:05|cpu=2,node=1\n",
                       {.columns = "JobName,JobID,Submit,Elapsed,ReqTRES"}),
            job);
}

TEST(Openb, ReadsPodsAndNodes) {
  const std::string pods =
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,"
      "deletion_time,scheduled_time\n";
  expect_readings({
      {pods + "a,500,64,1,460,T4|P100,LS,Running,3,20,5\nb,1000,1,2,1000,,BE,Failed,4,9,4\n"
              "c,1,1,0,0,,BE,Pending,5,9,\n",
       "a 3+15/15 500m 1n 64MiB 460mgT4|P100 @LS; b 4+5/5 1000m 1n 1MiB 2000mg @BE; "
       "1 from line 4: never scheduled"},
      {pods + "a,1,1,0,0,,LS,Running,3,,5\nb,1,1,0,0,,LS,Failed,9,9,9\n",
       "a 3+4/4 1m 1n 1MiB @LS; b 9+1/1 1m 1n 1MiB @LS; 1 ran for under a second, as one second; "
       "1 still running when the file was made, with the time until then"},
      {pods + "a,500,64,1,1460,,LS,Running,3,20,5\n",
       "t:2: 'gpu_milli' must be at most 1000, not '1460'"},
  });
  const std::string nodes = "sn,cpu_milli,memory_mib,gpu,model\nn1,2000,64,2,T4\n";
  // A cluster, a node, its two pools, and two gpus with their shares.
  EXPECT_EQ(machine_of(nodes).size(), 8U);
  EXPECT_EQ(machine_of(nodes + "Total,2000,64,2,\n").size(), 8U);
  EXPECT_EQ(refusal([&] { machine_of(nodes + "n1,1,1,0,\n"); }),
            "m:3: there is already a node named 'n1'");
  EXPECT_EQ(refusal([&] { machine_of(nodes + "n2,,1,0,\n"); }),
            "m:3: 'cpu_milli' must be a whole number, not ''");
}

}  // namespace
}  // namespace rq::test
