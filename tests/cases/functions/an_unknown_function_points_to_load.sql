SELECT * FROM running_total(ON (SELECT 1 AS k) PARTITION BY k);
-- error unknown running_total LOAD session
